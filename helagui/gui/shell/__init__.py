"""The application, its window, and the menus, bars and dialogs around the panes."""
