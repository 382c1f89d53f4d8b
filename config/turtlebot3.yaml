# TurtleBot 3 (Burger, Waffle, Waffle Pi): it cruises, and learns to turn before it gets too close.
# Topics and speeds are those of turtlebot3_node. It has not been run on hardware: read
# docs/real-robot.md before you arm it.
#
# THIS BASE HAS NO COMMAND TIMEOUT. Its firmware only watches the driver's heartbeat, so it keeps its
# last velocity for as long as turtlebot3_node runs. Run these nodes on the robot's own computer,
# where no lost wifi can keep a stop from it, and never end them with `kill -9` while it moves.

events:
  # The lidar's zero angle points forwards. Sectors are in degrees, anticlockwise.
  front_near: {topic: scan, signal: range, sector: [-30, 30], below: 0.6, hysteresis: 0.1}
  left_near: {topic: scan, signal: range, sector: [30, 90], below: 0.4, hysteresis: 0.1}
  right_near: {topic: scan, signal: range, sector: [-90, -30], below: 0.4, hysteresis: 0.1}
  # The robot has no bumper as it is sold, so this stands in for a collision. The distance
  # leaves a Waffle room to swing its tail round.
  too_close: {topic: scan, signal: range, sector: [-45, 45], below: 0.33, hysteresis: 0.05}
  # With the optional bumper (sensors.bumper_1 in the robot's parameters), add this, and give it a
  # reward and a reflex below. Bit 1 is the front switch, and bit 2 the rear one.
  # bump: {topic: sensor_state, field: bumper & 1}

actions:
  turn_left: {velocity: {angular: 0.8}, duration: 2.0}
  turn_right: {velocity: {angular: -0.8}, duration: 2.0}

rewards:
  too_close: -1.0
  turn_left: -0.05
  turn_right: -0.05

# What it does while armed and not acting.
cruise: {linear: 0.1}

# A reflex interrupts any action, and is neither chosen nor learned. It runs again while its event
# holds, three times at most. The lidar gives no range beyond its reach (3.5 m on an LDS-01): with
# nothing that near in all of too_close's sector, the robot cannot tell, and is disarmed.
reflexes:
  # A quarter turn on the spot, so that the second try faces the way it came. It does not back off,
  # since nothing watches behind it.
  too_close: {velocity: {angular: 0.8}, duration: 2.0}

base:
  topic: cmd_vel  # With twist_mux, one of its inputs instead, such as anticip_vel.
  type: auto      # Twist on Humble and TwistStamped later: taken from the subscriber.

# A Burger can do 0.22 m/s and 2.84 rad/s, a Waffle 0.26 and 1.82.
limits: {linear: 0.1, angular: 0.8}

safety:
  # The longest silence, in seconds, before it is disarmed. Its slowest lidar turns at 5 Hz.
  sensors: {scan: 0.6, odom: 0.5}
