"""Expectations and rewards in, a decision out."""
