"""Shortcuts share work between fits. Each module says when its shortcut is exact."""
