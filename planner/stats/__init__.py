"""These tests, slices and clauses work on predictions that are at hand, and do no I/O."""
