"""Pre-register a machine-learning evaluation, run it from the lock, and report every deviation."""
