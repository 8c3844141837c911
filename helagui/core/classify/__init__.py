"""From features to predictions: masks, heads and the fitted classifier."""
