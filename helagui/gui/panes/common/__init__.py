"""Parts that several panes share, and that know of the project."""
