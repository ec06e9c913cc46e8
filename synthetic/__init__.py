"""Synthetic towns and map sheets with known truth, for the demo, the tests and the benchmarks."""
