"""This package draws the figures. Only `canvas` imports matplotlib."""
