"""The Gazebo process, its bridge and the scenarios."""
