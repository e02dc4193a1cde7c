"""Each part of the report is built from the results of a run."""
