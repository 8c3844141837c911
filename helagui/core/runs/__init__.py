"""Training settings, run folders, the queue and sweeps."""
