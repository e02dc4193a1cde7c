"""Named steps, and building a pipeline from them."""
