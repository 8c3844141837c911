"""HELA-VFA: its layers, its Gaussians and its losses."""
