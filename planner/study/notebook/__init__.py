"""A notebook's DataFrame and estimators become a data file, a plan and readable code."""
