"""Metrics, tests, slices and the verdict. No I/O."""
