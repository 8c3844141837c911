"""What the window knows and is working on, apart from any widget."""
