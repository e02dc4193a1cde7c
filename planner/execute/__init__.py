"""This package does nested cross-validation on plain values. Its entry point is `predict`."""
