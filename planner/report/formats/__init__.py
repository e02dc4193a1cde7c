"""Each turns a `Document` into one kind of file."""
