"""The Masks pane: trying mutual-information masks."""
