"""How far discovery reaches: to all of a robot's topics, or for a demo or a test to no robot."""

import os
import random
import secrets
import socket
import sys
from collections import deque
from pathlib import Path

from anticip_ros.errors import InputError

# Domain 0 is everyone's default. The ports of those above 101 can collide with ephemeral ones.
PRIVATE_DOMAINS = range(20, 102)
MOST_CLAIMS = 16
CONFINABLE = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
"""The middlewares that keep to the discovery range. Zenoh goes wherever its router does."""
RMW_INDEX = "share/ament_index/resource_index/rmw_typesupport"

_claims: deque[socket.socket] = deque()


def see_all_topics() -> None:
    """Call it before ROS starts.

    A Fast DDS Discovery Server tells a plain client only of the topics that it already uses.
    """
    if os.environ.get("ROS_DISCOVERY_SERVER"):
        os.environ["ROS_SUPER_CLIENT"] = "TRUE"


def isolated_environment() -> dict[str, str]:
    """Variables to lay over `os.environ`, for all the processes of one run."""
    variables = {
        "ROS_DOMAIN_ID": str(_free_domain()),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"anticip_{secrets.token_hex(4)}",
    }
    if _middleware() not in CONFINABLE:
        variables["RMW_IMPLEMENTATION"] = _confinable_middleware()
    if os.environ.get("ROS_DISTRO") == "humble":  # Later distros warn that it is deprecated.
        variables["ROS_LOCALHOST_ONLY"] = "1"
    # Each of these can name other machines, whatever the discovery range.
    for name in (
        "ROS_STATIC_PEERS",
        "ROS_DISCOVERY_SERVER",
        "FASTRTPS_DEFAULT_PROFILES_FILE",
        "FASTDDS_DEFAULT_PROFILES_FILE",
        "CYCLONEDDS_URI",
        "GZ_RELAY",
    ):
        if name in os.environ:
            variables[name] = ""
    return variables


def _middleware() -> str:
    if chosen := os.environ.get("RMW_IMPLEMENTATION"):
        return chosen
    from rclpy.utilities import get_rmw_implementation_identifier

    return str(get_rmw_implementation_identifier())


def _confinable_middleware() -> str:
    prefixes = [
        *filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)),
        sys.prefix,
    ]
    for name in CONFINABLE:
        if any(Path(each, RMW_INDEX, name).exists() for each in prefixes):
            return name
    raise InputError(
        f"{_middleware()} cannot be kept to this machine, and could reach a real robot."
        " Install ros-<distro>-rmw-fastrtps-cpp, which is then used for this run alone."
    )


def _free_domain() -> int:
    """One that no ROS process on this machine uses, and that no other run has claimed."""
    for domain in random.SystemRandom().sample(PRIVATE_DOMAINS, len(PRIVATE_DOMAINS)):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0anticip_ros domain {domain}")
            for offset in (0, 10):  # The discovery ports that DDS gives a domain.
                with socket.socket(type=socket.SOCK_DGRAM) as probe:
                    probe.bind(("", 7400 + 250 * domain + offset))
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        if len(_claims) > MOST_CLAIMS:
            _claims.popleft().close()
        return domain
    raise InputError("Every private ROS domain on this machine is in use. End some other runs.")
