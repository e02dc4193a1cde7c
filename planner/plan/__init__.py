"""This package holds the plan's schema, loads it from YAML, and compares two plans."""
