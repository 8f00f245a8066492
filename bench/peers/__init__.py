"""Runs hone beside its peers. See docs/benchmarks.md."""
