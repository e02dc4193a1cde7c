"""The plan: its schema, YAML loading, and comparing two plans."""
