"""Improve: learning from a few examples and their unlabelled pile."""
