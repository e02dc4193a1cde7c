"""One view model, its figures and its formats."""
