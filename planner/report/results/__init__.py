"""Commands return these results, and the terminal words them."""
