"""This package drafts the first plan for a data file, which `init` writes."""
