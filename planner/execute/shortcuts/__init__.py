"""Work shared between fits. Each module says when its shortcut is exact."""
