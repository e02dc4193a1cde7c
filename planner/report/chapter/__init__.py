"""This package writes the methods and results as a thesis has them."""
