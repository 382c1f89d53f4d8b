"""Install Gazebo and its Python bindings from conda-forge into the given folder."""

import asyncio
import sys
from pathlib import Path

import rattler

PACKAGES = [
    "python=3.11",
    "pip",
    "gz-sim=10",
    "gz-transport-python",
    "gz-msgs-python",
    "gz-tools",
    "mesalib",
    # With an older sqlite the physics plugin fails to load, and no sensor ever reports.
    "sqlite>=3.46",
]


async def install(prefix: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1])))
