"""Reading a student's data, its fingerprint, and its splits."""
