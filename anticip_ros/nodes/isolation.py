"""The environment that keeps a demo, a test or a benchmark away from every real robot."""

import os
import random
import secrets
import socket
from collections import deque

from anticip_ros.errors import InputError

# Domain 0 is everyone's default. The ports of those above 101 can collide with ephemeral ones.
PRIVATE_DOMAINS = range(20, 102)
MOST_CLAIMS = 16

_claims: deque[socket.socket] = deque()


def isolated_environment() -> dict[str, str]:
    """Variables to lay over `os.environ`, for all the processes of one run."""
    variables = {
        "ROS_DOMAIN_ID": str(_free_domain()),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"anticip_{secrets.token_hex(4)}",
    }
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
