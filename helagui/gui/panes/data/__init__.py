"""The Data pane: a data set's classes, images and episodes."""
