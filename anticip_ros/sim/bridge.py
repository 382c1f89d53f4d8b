"""Stands in for ros_gz_bridge, on Gazebo's Python bindings: `python -m ... CONFIG`."""

import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from anticip_ros.nodes.interfaces import message_type
from anticip_ros.nodes.process import Executor
from anticip_ros.sim.conversions import CONVERSIONS
from anticip_ros.sim.installation import bindings
from anticip_ros.sim.lockstep import LONGEST_WAIT, QUEUE
from anticip_ros.sim.topics import BridgedTopic, bridged_topics


def carry(topic: BridgedTopic, ros: Node, gazebo: Any, gz_messages: str) -> None:
    module, convert = CONVERSIONS[topic.direction, topic.gz_type_name]
    gz_type = getattr(import_module(f"{gz_messages}.{module}"), topic.gz_type_name.split(".")[-1])
    ros_type = message_type(topic.ros_type_name)

    def forward(message: Any) -> None:
        convert(message, converted)
        publisher.publish(converted)

    if topic.direction == "GZ_TO_ROS":
        converted = ros_type()
        publisher = ros.create_publisher(ros_type, topic.ros_topic_name, QUEUE)
        gazebo.subscribe(gz_type, topic.gz_topic_name, forward)
    else:
        converted = gz_type()
        publisher = gazebo.advertise(topic.gz_topic_name, gz_type)
        ros.create_subscription(ros_type, topic.ros_topic_name, forward, QUEUE)


def main(config: Path) -> None:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    transport, messages = bindings()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    ros = Node("bridge", start_parameter_services=False)
    gazebo = import_module(transport).Node()
    for topic in bridged_topics(config):
        carry(topic, ros, gazebo, messages)
    executor = Executor()
    executor.add_node(ros)
    while not signals:
        executor.spin_once(LONGEST_WAIT)
    # DDS frees its shared memory only once the node is gone.
    ros.destroy_node()
    rclpy.shutdown()
    os._exit(0)  # Gazebo's threads would call into a finalising interpreter.


if __name__ == "__main__":
    main(Path(sys.argv[1]))
