"""Encoders, which turn images into features, and the cache that remembers them."""
