"""`python -m anticip_ros.nodes [perception] [anticipation] [action] [--ros-args ...]`"""

import argparse
import sys

from rclpy.utilities import remove_ros_args

from anticip_ros.nodes.main import NODES, nodes

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m anticip_ros.nodes")
    parser.add_argument(
        "names", nargs="*", metavar="NODE", help=f"of {', '.join(NODES)}; default: all"
    )
    asked = parser.parse_args(remove_ros_args()[1:]).names
    if unknown := set(asked) - set(NODES):
        parser.error(f"unknown node {unknown.pop()!r}. Choose from: {', '.join(NODES)}")
    sys.exit(nodes([name for name in NODES if name in asked or not asked]))
