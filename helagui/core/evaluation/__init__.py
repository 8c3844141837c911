"""Episodic evaluation, intervals, stored results and t-SNE."""
