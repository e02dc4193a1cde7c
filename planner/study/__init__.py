"""This package opens a study on disk, and holds the commands that read it and add to it."""
