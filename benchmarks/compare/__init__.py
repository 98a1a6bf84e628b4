"""Compares rollout with its peers. Start it with benchmarks/run."""
