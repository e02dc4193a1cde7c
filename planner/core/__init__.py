"""The error tree, and the frozen types that travel between the other packages."""
