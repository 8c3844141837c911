"""Icon, style sheet and benchmark class lists."""
