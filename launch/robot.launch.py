"""Perception, anticipation and action on a live robot. It only observes until it is armed."""

from anticip_ros.nodes.launching import Argument, launch_node

NAMESPACE = Argument(str, "", "The robot's own.")
PARAMETERS = {
    "config": Argument(str, "", "YAML config. With none, it only observes, automatically."),
    "model": Argument(str, "", "Model file, to resume and to save to. With none, nothing is kept."),
    "use_sim_time": Argument(bool, "false", "Take the time from /clock."),
    "learning": Argument(bool, "true", "False only expects, and leaves the model file alone."),
    "explore": Argument(bool, "true", "Try actions out once armed, as far as the config allows."),
}


def generate_launch_description():
    return launch_node("nodes", NAMESPACE, PARAMETERS)
