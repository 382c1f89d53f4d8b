import pytest


@pytest.fixture
def ros(tmp_path):
    from ros_support import Ros

    with Ros(tmp_path) as robot:
        yield robot


@pytest.fixture
def robot(ros):
    from robot_support import Robot

    return Robot(ros)
