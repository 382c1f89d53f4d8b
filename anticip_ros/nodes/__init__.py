"""Thin ROS 2 adapters around perception, anticipation and action."""
