"""Checks before the lock; deviations, status and verification after it."""
