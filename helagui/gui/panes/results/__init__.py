"""The Results pane: measuring methods and laying out tables."""
