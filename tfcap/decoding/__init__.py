"""From a step decoder to sentences, in the graph."""
