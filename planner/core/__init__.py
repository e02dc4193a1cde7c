"""This package holds the errors, and the frozen types that travel between the other packages."""
