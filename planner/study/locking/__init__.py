"""A draft is checked, and becomes a lock."""
