"""The rules find what makes a hypothesis unusable, before any fold is made."""
