"""Nested cross-validation. The only importer of a student's code."""
