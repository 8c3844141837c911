"""The pieces that panes share."""
