"""Images, data sets and episodes."""
