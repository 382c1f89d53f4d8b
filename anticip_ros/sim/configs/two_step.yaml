# The robot of the two_step scenario. Nothing here says what the lamp means, or when to go where.

events:
  lamp: {topic: camera, signal: color, color: [255, 0, 0], tolerance: 80, above: 0.002}
  food_seen: {topic: camera, signal: color, color: [0, 255, 0], tolerance: 80, above: 0.002}
  click: {topic: click, field: data, release_after: 0.5}
  eaten: {topic: eaten, field: data, release_after: 0.5}
  waiting: {topic: waiting, field: data, release_after: 0.5}

# Each action ends where it began.
actions:
  visit_feeder:
    steps:
      - {velocity: {linear: 0.6}, duration: 2.0}
      - {velocity: {}, duration: 1.6}
      - {velocity: {linear: -0.6}, duration: 2.0}
  push_lever:
    steps:
      - {velocity: {linear: -0.6}, duration: 1.2}
      - {velocity: {linear: 0.6}, duration: 1.0}
  look_left:
    steps:
      - {velocity: {angular: 0.6}, duration: 0.4}
      - {velocity: {angular: -0.6}, duration: 0.4}
  look_right:
    steps:
      - {velocity: {angular: -0.6}, duration: 0.4}
      - {velocity: {angular: 0.6}, duration: 0.4}

rewards:
  eaten: 1
  waiting: -0.1
  visit_feeder: -0.05
  push_lever: -0.05
  look_left: -0.05
  look_right: -0.05

limits: {linear: 0.6, angular: 2.0}

# The referee holds the clock still for as long as a busy machine needs.
safety: {sensors: {camera: 1.0}, clock_timeout: 120}
