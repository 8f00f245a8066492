"""What several benchmarks share: a model server, a meter in front of it, and paired intervals."""
