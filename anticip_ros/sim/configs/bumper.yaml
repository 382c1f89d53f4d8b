# The robot of the bumper scenario. Nothing here says which action helps, or that the lidar matters.

events:
  bump: {topic: bumper, field: data, release_after: 0.5}
  front_near: {topic: scan, signal: range, sector: [-30, 30], below: 0.8, hysteresis: 0.1}
  left_near: {topic: scan, signal: range, sector: [60, 90], below: 0.8, hysteresis: 0.1}
  right_near: {topic: scan, signal: range, sector: [-90, -60], below: 0.8, hysteresis: 0.1}

cruise: {linear: 0.4}

actions:
  turn_left: {velocity: {angular: 1.8}, duration: 1.4}
  veer_right: {velocity: {linear: 0.4, angular: -0.4}, duration: 0.6}
  speed_up: {velocity: {linear: 0.6}, duration: 0.6}
  pause: {velocity: {}, duration: 0.6}

rewards: {bump: -1, turn_left: -0.05, veer_right: -0.05, speed_up: -0.05, pause: -0.05}

reflexes:
  bump:
    steps:
      - {velocity: {linear: -0.4}, duration: 1.0}
      - {velocity: {angular: -1.8}, duration: 1.4}

limits: {linear: 0.6, angular: 2.0}

# The referee holds the clock still for as long as a busy machine needs.
safety: {sensors: {scan: 1.0}, clock_timeout: 120}
