"""The Support pane: the user's classes, and the queries that they sort."""
