"""Bags, event logs, the config and the model file."""
