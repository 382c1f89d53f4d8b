from glob import glob

from setuptools import find_packages, setup

PACKAGE = "anticip_ros"

setup(
    name=PACKAGE,
    version="0.1.0",
    description="Lets a robot learn what happens next.",
    maintainer="anticip_ros maintainers",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={
        "": ["py.typed", "*.yaml", "*.sdf", "*.jinja", "*/*.yaml", "*/*.sdf", "*/*.jinja"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.launch.py")),
        (f"share/{PACKAGE}/config", glob("config/*.yaml")),
    ],
    install_requires=[
        "backports.zstd; python_version < '3.14'",
        "jinja2",
        "lz4",
        "matplotlib",
        "numpy>=1.21",
        "pyyaml",
        "rich",
        "rosbags>=0.11",
        "scipy",
    ],
    extras_require={"dask": ["distributed"], "test": ["hypothesis", "pytest"]},
    entry_points={
        "console_scripts": [
            "anticip = anticip_ros.cli.main:main",
            "nodes = anticip_ros.nodes.main:nodes",
            "perception_node = anticip_ros.nodes.main:perception",
            "anticipation_node = anticip_ros.nodes.main:anticipation",
            "action_node = anticip_ros.nodes.main:action",
            "replay_node = anticip_ros.nodes.replay:main",
            "motion_node = anticip_ros.nodes.motion:main",
        ]
    },
)
