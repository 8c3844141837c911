"""The Train pane: starting runs and following them."""
