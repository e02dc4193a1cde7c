"""Each command has one file here. It returns facts, and does not word them."""
