"""A lock is fitted and judged."""
