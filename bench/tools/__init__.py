"""Counts right tool calls: direct, through Instructor and through hone. See docs/benchmarks.md."""
