"""The side panel: a map of the images, and the selected ones up close."""
