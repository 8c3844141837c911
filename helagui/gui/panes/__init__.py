"""One pane for each job."""
