"""Models and tables in files that other programs read."""
