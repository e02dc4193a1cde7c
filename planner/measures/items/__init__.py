"""Metrics of items. Each turns an output and its reference into counts, and sums into a score."""
