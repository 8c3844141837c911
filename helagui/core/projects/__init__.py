"""Projects: what they store, how they change, and which one a path opens."""
