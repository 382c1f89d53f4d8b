"""The checkout, and copies of it for builds, which write into their source."""

import shutil
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def copy_checkout(target):
    litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "install", "log")
    return shutil.copytree(CHECKOUT, target, ignore=litter)
