"""Each module here turns a `Document` into one kind of file."""
