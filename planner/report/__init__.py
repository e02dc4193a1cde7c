"""This package holds one view model, its figures and its formats."""
