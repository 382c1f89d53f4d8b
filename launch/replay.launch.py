"""Plays a bag through the nodes on the bag's clock, saves the model and ends."""

from anticip_ros.nodes.launching import Argument, launch_node

NAMESPACE = Argument(str, "replay", "Keeps the replay's events apart from a running robot's.")
PARAMETERS = {
    "bag": Argument(str, None, "The bag: MCAP, sqlite3 or ROS 1."),
    "model": Argument(str, None, "Model file to save to. If it exists, learning goes on from it."),
    "config": Argument(str, "", "YAML config. With none, perception is automatic."),
    "msg": Argument(str, "", "A .msg file or folder, for types that the bag does not define."),
    "rate": Argument(float, "0.0", "Seconds of the bag in a real second; 0: as fast as possible."),
}


def generate_launch_description():
    return launch_node("replay_node", NAMESPACE, PARAMETERS)
