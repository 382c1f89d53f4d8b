# Read by ros_gz_bridge, or by anticip_ros.sim.bridge where that is not installed.
# /clock is not bridged: Gazebo sends it a thousand times a second even while it is paused.

# The robot and the chamber's lever.
- {ros_topic_name: /cmd_vel, gz_topic_name: /cmd_vel, direction: ROS_TO_GZ,
   ros_type_name: geometry_msgs/msg/Twist, gz_type_name: gz.msgs.Twist}
- {ros_topic_name: /odom, gz_topic_name: /odom, direction: GZ_TO_ROS,
   ros_type_name: nav_msgs/msg/Odometry, gz_type_name: gz.msgs.Odometry}
- {ros_topic_name: /scan, gz_topic_name: /scan, direction: GZ_TO_ROS,
   ros_type_name: sensor_msgs/msg/LaserScan, gz_type_name: gz.msgs.LaserScan}
- {ros_topic_name: /camera, gz_topic_name: /camera, direction: GZ_TO_ROS,
   ros_type_name: sensor_msgs/msg/Image, gz_type_name: gz.msgs.Image}
- {ros_topic_name: /imu, gz_topic_name: /imu, direction: GZ_TO_ROS,
   ros_type_name: sensor_msgs/msg/Imu, gz_type_name: gz.msgs.IMU}
- {ros_topic_name: /bumper, gz_topic_name: /bumper, direction: GZ_TO_ROS,
   ros_type_name: std_msgs/msg/Bool, gz_type_name: gz.msgs.Boolean}
- {ros_topic_name: /lever, gz_topic_name: /lever, direction: GZ_TO_ROS,
   ros_type_name: std_msgs/msg/Bool, gz_type_name: gz.msgs.Boolean}

# The referee's own. The robot's nodes subscribe to none of these, and no bag holds them.
- {ros_topic_name: /referee/pose, gz_topic_name: /referee/pose, direction: GZ_TO_ROS,
   ros_type_name: nav_msgs/msg/Odometry, gz_type_name: gz.msgs.Odometry}
- {ros_topic_name: /referee/step, gz_topic_name: /referee/step, direction: ROS_TO_GZ,
   ros_type_name: std_msgs/msg/Empty, gz_type_name: gz.msgs.Empty}
- {ros_topic_name: /referee/order, gz_topic_name: /referee/order, direction: ROS_TO_GZ,
   ros_type_name: std_msgs/msg/String, gz_type_name: gz.msgs.StringMsg}
