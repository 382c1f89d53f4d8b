"""Predictive information, empowerment and the episode model, beside their peers."""
