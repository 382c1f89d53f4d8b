import math

import numpy as np
import pytest
from bag_support import anticip
from perception_support import cloud, flag, image, imu, joints, make, names, odometry, scan, twist

from anticip_ros import Anticipator


def picture(level, noise):
    return image(np.clip(level + 100 * noise((12, 16)), 0, 255).astype(np.uint8), "mono8")


def lidar(distance, noise):
    ranges = distance + noise(90)
    ranges[np.argsort(noise(90))[:4]] = [0.0, math.nan, math.inf, 0.15]
    return scan(ranges)


def leaning(degrees, noise):
    half = math.radians(degrees + 20 * noise()) / 2
    return imu(orientation=(math.sin(half), 0, 0, math.cos(half)))


def statuses(level):
    ours = {"name": "watchdog", "hardware_id": "anticip", "level": level}
    status = [{"name": "motor: left", "level": level}, ours]
    return make("diagnostic_msgs/DiagnosticArray", status=status)


# A message from a value and a source of noise, the value before and after, and the events.
SENSORS = {
    "odometry": (lambda v, n: odometry(v + n(), -2 * v + n()), 0, 0.5, ["forward", "right"]),
    "measured twist": (
        lambda v, n: make("geometry_msgs/TwistStamped", twist=twist(v + n())),
        *(0.5, 0, ["stop"]),
    ),
    "gyro": (lambda v, n: imu(10 * n(3) + (0, 0, 9.8), np.add(n(3), (0, 0, v))), 0, 0.8, ["left"]),
    "shock": (lambda v, n: imu(5 * n(3) + (v, 0, 9.8)), 0, 9, ["shock"]),
    "tilt": (leaning, 0, 30, ["tilted"]),
    "joint": (lambda v, n: joints(["a", "b"], velocity=[n(), v + n()]), 0, -1, ["b/backward"]),
    "scan": (lidar, 2, 0.4, [f"{side}/near" for side in ("front", "left", "rear", "right")]),
    "range": (
        lambda v, n: make("sensor_msgs/Range", range=v + n(), max_range=4.0),
        *(0.4, 2, ["clear"]),
    ),
    "cloud": (lambda v, n: cloud(np.add(n((20, 3)), (v, 0, 0))), 3, 0.4, ["near"]),
    "image": (picture, 100, 125, ["brighter"]),
    "depth": (lambda v, n: image((v + n((8, 8))).astype("<f4"), "32FC1"), 3, 0.4, ["near"]),
    "battery": (
        lambda v, n: make("sensor_msgs/BatteryState", percentage=v + 20 * n()),
        *(60, 10, ["low"]),
    ),
    "wrench": (
        lambda v, n: make("geometry_msgs/WrenchStamped", wrench={"force": {"z": v + 10 * n()}}),
        *(5, 20, ["force/up"]),
    ),
    "joystick": (
        lambda v, n: make("sensor_msgs/Joy", axes=[v + n()], buttons=[0, v]),
        *(0, 1, ["button_1/pressed", "axis_0/positive"]),
    ),
    "float": (lambda v, n: make("std_msgs/Float32", data=v + n()), 0, -2, ["down"]),
    "lux": (lambda v, n: make("sensor_msgs/Illuminance", illuminance=v + n()), 80, 300, ["up"]),
    "gps": (lambda v, n: make("sensor_msgs/NavSatFix", status={"status": v}), 0, -1, ["fix/false"]),
    "count": (lambda v, n: make("std_msgs/Int32", data=round(v + 60 * n())), 200, 900, ["up"]),
    "mode": (lambda v, n: make("std_msgs/UInt8", data=v), 1, 3, ["3"]),
    "text": (lambda v, n: make("std_msgs/String", data=v), "idle", "go home", ["go_home"]),
    "flag": (lambda v, n: flag(v), False, True, ["true"]),
    "diagnostics": (lambda v, n: statuses(v), 0, 2, ["motor_left/error"]),
}


@pytest.mark.parametrize("sigma", [0.003, 0.05])
@pytest.mark.parametrize("sensor", SENSORS)
def test_noise_gives_no_event_and_a_change_gives_its_own(sensor, sigma):
    build, before, after, expected = SENSORS[sensor]
    generator = np.random.default_rng(0)

    def noise(shape=None):
        return generator.normal(0, sigma, shape)

    messages = [build(value, noise) for value in [before] * 400 + [after] * 15]
    assert names(messages[:400]) == []
    assert sorted(names(messages)) == sorted(f"t/{name}" for name in expected)


def test_frequent_steps_are_not_taken_for_noise():
    speeds = np.repeat([0, 0, *[0.3, 0] * 100], 8) + np.random.default_rng(0).normal(0, 0.005, 1616)
    assert names(map(odometry, speeds)) == ["t/forward", "t/stop"] * 100


def test_a_camera_sees_motion():
    frames = [np.roll(np.eye(8, dtype=np.uint8) * 255, at, 0) for at in range(8)]
    shown = [frames[0]] * 12 + frames + [frames[-1]] * 30
    assert names(image(frame, "mono8") for frame in shown) == ["t/moving", "t/still"]


def test_joints_split_between_quick_publishers_that_give_no_velocity():
    messages = []
    for tick in range(300):
        moved = max(0, tick - 200) / 100
        messages += [joints(["a"], position=[moved]), joints(["c", "b"], position=[1, -moved])]
    assert sorted(names(messages, period=0.005)) == ["t/a/forward", "t/b/backward"]


def test_a_velocity_that_goes_missing_is_no_stop():
    speeds = [[0.0]] * 12 + [[1.0]] * 5 + [[]] * 5 + [[math.nan]] * 5 + [[1.0]] * 5
    assert names(joints(["a"], velocity=speed) for speed in speeds) == ["t/a/forward"]


def test_each_empty_message_is_an_event():
    assert names([make("std_msgs/Empty")] * 3, period=1) == ["t/message"] * 3


def learned_links(capsys, folder, *bags):
    assert anticip(capsys, "learn", *bags, "-j1", "-o", folder / "model")[0] == 0
    return {(link.cause, link.effect): link for link in Anticipator.load(folder / "model").links()}


def test_a_command_moves_the_neato(shared_data, tmp_path, capsys):
    links = learned_links(capsys, tmp_path, *sorted(shared_data.glob("bags/neato_sim_*")))
    assert links["cmd_vel/forward", "odom/forward"].delay == pytest.approx(0.2, abs=0.08)


def test_the_huskys_gyro_leads_its_odometry(shared_data, tmp_path, capsys):
    links = learned_links(capsys, tmp_path, shared_data / "bags/husky.bag")
    for side in ("left", "right"):
        gyro, wheels = f"imu/data/{side}", f"husky_velocity_controller/odom/{side}"
        assert 0.15 < links[gyro, wheels].delay < 0.6
        assert (wheels, gyro) not in links
