"""Figures. Only `canvas` and `fonts` import matplotlib."""
