# TurtleBot 4 (Standard and Lite): it cruises, and learns to turn before it bumps.
# Topics are those of the Create 3 base, whose irobot_create_msgs must be installed. It has not been
# run on hardware: read docs/real-robot.md before you arm it.
#
# On Jazzy the robot does not pass its hazards on, and so cannot be armed. In turtlebot4_bringup's
# config/republisher.yaml, uncomment this line of robot_publishers, and restart turtlebot4.service:
#   "hazard_detection", "irobot_create_msgs/msg/HazardDetectionVector",
# The base may send hazards only when they change. Start these nodes with the robot clear of any.

events:
  # The lidar is mounted a quarter turn to the left. Sectors are in degrees from the robot's front.
  front_near:
    {topic: scan, signal: range, mounted: 90, sector: [-30, 30], below: 0.6, hysteresis: 0.1}
  left_near:
    {topic: scan, signal: range, mounted: 90, sector: [30, 90], below: 0.4, hysteresis: 0.1}
  right_near:
    {topic: scan, signal: range, mounted: 90, sector: [-90, -30], below: 0.4, hysteresis: 0.1}
  # The base lists its hazards: 1 is a bump, 2 a cliff, 3 a stall and 4 a dropped wheel.
  bump: {topic: hazard_detection, field: "detections[type == 1]"}
  cliff: {topic: hazard_detection, field: "detections[type == 2]"}

actions:
  turn_left: {velocity: {angular: 0.8}, duration: 2.0}
  turn_right: {velocity: {angular: -0.8}, duration: 2.0}

rewards:
  bump: -1.0
  cliff: -1.0
  turn_left: -0.05
  turn_right: -0.05

# What it does while armed and not acting.
cruise: {linear: 0.15}

# A reflex interrupts any action, and is neither chosen nor learned. The base backs away by its own
# reflexes and limits how far anyone else may reverse, so these wait for it and then turn.
reflexes:
  bump: &turn_away
    steps:
      - {velocity: {}, duration: 1.0}
      - {velocity: {angular: 0.8}, duration: 3.0}
  cliff: *turn_away

base:
  topic: cmd_vel  # With twist_mux, one of its inputs instead, such as anticip_vel.
  type: auto      # Twist on Humble and TwistStamped later: taken from the subscriber.

limits: {linear: 0.15, angular: 0.8}

safety:
  # The longest silence, in seconds. A longer one disarms it, as when the dock turns the lidar off.
  sensors: {scan: 0.5, odom: 0.5}
