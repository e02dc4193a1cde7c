"""The record on disk holds the locks, the ledger, signatures and stored runs."""
