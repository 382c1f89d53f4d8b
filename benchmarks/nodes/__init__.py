"""The nodes' CPU, latency, throughput and memory, over real DDS."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "test"))  # For ros_support.
