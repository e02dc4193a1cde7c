"""These rules derive a study's state from its ledger. They work on plain values, with no I/O."""
