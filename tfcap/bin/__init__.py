"""The commands: flags only."""
