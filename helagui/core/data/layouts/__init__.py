"""The ways in which people keep labelled images: folders, tables, archives and pickles."""
