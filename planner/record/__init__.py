"""The record on disk: locks, the ledger, signatures and stored runs."""
