"""Earlier looks at the same rows are found and noted."""
