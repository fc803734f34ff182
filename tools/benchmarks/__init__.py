"""The benchmark. `worker` and the peers' modules run where tfcap is not installed."""
