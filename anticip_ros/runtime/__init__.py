"""What a live robot, a replay and `anticip learn` share. Nothing here imports rclpy."""
