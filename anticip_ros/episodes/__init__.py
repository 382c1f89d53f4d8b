"""Continuous trajectories in, a k-th order model and its predictive information out."""
