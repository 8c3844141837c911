"""Data sets: where they come from, their splits, and their episodes."""
