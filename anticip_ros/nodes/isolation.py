"""The environment that keeps a demo, a test or a benchmark away from every real robot."""

import os
import secrets

# Domain 0 is everyone's default. The ports of those above 101 can collide with ephemeral ones.
PRIVATE_DOMAINS = range(20, 102)


def isolated_environment(domain: int | None = None) -> dict[str, str]:
    """Variables to lay over `os.environ`, for all the processes of one run."""
    if domain is None:
        own = os.environ.get("ROS_DOMAIN_ID")
        domain = secrets.choice([each for each in PRIVATE_DOMAINS if str(each) != own])
    variables = {
        "ROS_DOMAIN_ID": str(domain),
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
