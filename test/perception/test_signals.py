import math

import numpy as np
import pytest
from perception_support import cloud, image, imu, joints, make, odometry, scan, twist

from anticip_ros.errors import InputError
from anticip_ros.perception.signals import SIGNALS

INF, NAN = math.inf, math.nan


def read(signal, message, **options):
    return SIGNALS[signal](**options).read(message)


def one_return(count, index):
    return [1.0 if beam == index else 5.0 for beam in range(count)]


@pytest.mark.parametrize(
    ("ranges", "expected"),
    [
        ([INF, INF], INF),
        ([3.0, -INF], 0.0),
        ([NAN, NAN], None),
        ([NAN, 2.0, INF], 2.0),
        ([0.0, 2.0], 2.0),
        ([0.0, 0.0, NAN], None),
        ([11.0], INF),
        ([], None),
    ],
)
@pytest.mark.parametrize("range_min", [0.0, 0.1])
def test_special_ranges_mean_what_rep_117_says(ranges, expected, range_min):
    assert read("range", scan(ranges, range_min=range_min)) == expected


@pytest.mark.parametrize(
    ("distance", "expected"), [(INF, INF), (-INF, 0.0), (NAN, None), (0.0, None), (1.5, 1.5)]
)
def test_a_single_ranger_follows_rep_117_too(distance, expected):
    assert read("range", make("sensor_msgs/Range", range=distance, max_range=4.0)) == expected


def test_stray_beams_are_passed_over():
    assert read("range", scan([0.25, -INF, 0.0, 2.0, 3.0, NAN]), beams=3) == 2.0
    assert read("range", scan([NAN, 2.0, 0.0]), beams=3) == 2.0


@pytest.mark.parametrize("degrees", [350, 0, 10])
def test_a_sector_across_the_seam_of_a_scan_from_zero(degrees):
    message = scan(one_return(360, degrees), start=0.0)
    assert read("range", message, sector=(-10, 10)) == 1.0
    assert read("range", message, sector=(350, 10)) == 1.0
    assert read("range", message, sector=(11, 349)) == 5.0


def test_a_lidar_mounted_backwards():
    behind_the_scanner = scan(one_return(360, 0))
    assert read("range", behind_the_scanner, sector=(-20, 20)) == 5.0
    assert read("range", behind_the_scanner, sector=(-20, 20), mounted=180) == 1.0


def test_angles_follow_the_increment_and_the_actual_length():
    left = SIGNALS["range"](sector=(89, 91))
    for count in (720, 721, 360):
        step = 2 * math.pi / count
        assert left.read(scan(one_return(count, count // 4), math.pi, -step)) == 1.0
        assert left.read(scan(one_return(count, count // 4), -math.pi, step)) == 5.0


def test_joints_are_found_by_name_in_each_message():
    elbow = SIGNALS["position"](joint="elbow")
    assert elbow.read(joints(["wrist", "elbow"], position=[1, 2])) == 2
    assert elbow.read(joints(["elbow", "wrist"], position=[3, 4])) == 3
    assert elbow.read(joints(["wrist"], position=[5])) is None


@pytest.mark.parametrize("values", [[], [NAN, NAN], [1.0]])
@pytest.mark.parametrize("quantity", ["velocity", "effort"])
def test_empty_short_or_nan_joint_values_are_unknown(quantity, values):
    assert read(quantity, joints(["a", "b"], **{quantity: values}), joint="b") is None


def test_tilt_is_from_upright_whatever_the_heading():
    half = math.radians(10)
    assert read("tilt", imu(orientation=(math.sin(half), 0, 0, math.cos(half)))) == pytest.approx(
        20
    )
    assert read("tilt", imu(orientation=(0, 0, 0.6, 0.8))) == pytest.approx(0, abs=1e-5)
    assert read("tilt", imu(orientation=(1, 0, 0, 0)), up="z") == pytest.approx(180)


@pytest.mark.parametrize("unset", [{"covariance": -1}, {"orientation": (0, 0, 0, 0)}])
def test_an_unset_orientation_leaves_the_gyro_working(unset):
    message = imu(rates=(0, 0, 0.5), **unset)
    assert (read("tilt", message), read("turning", message)) == (None, 0.5)


def test_turning_is_about_the_axis_of_gravity():
    assert read("turning", imu((0, 9.8, 0), (0.1, 0.5, 0.2))) == 0.5
    assert read("turning", imu((0, 0, -9.8), (0.1, 0.5, 0.2))) == -0.2


def test_a_shock_across_gravity_counts_in_full():
    shock = SIGNALS["shock"]()
    sizes = [shock.read(imu((x, 0, 9.81))) for x in (0, 0, NAN, 4)]
    assert sizes == [None, 0, None, 4]


def test_a_battery_keeps_one_scale_and_boots_unknown():
    charge = SIGNALS["charge"]()
    values = [0.0, NAN, 80.0, 0.9]
    readings = [charge.read(make("sensor_msgs/BatteryState", percentage=at)) for at in values]
    assert readings == [None, None, 0.8, pytest.approx(0.009)]
    assert read("charge", make("sensor_msgs/BatteryState", percentage=0.9)) == 0.9


@pytest.mark.parametrize("encoding", ["rgb8", "bgr8", "rgba8", "bgra8"])
def test_colour_in_a_region_of_padded_rows(encoding):
    pixels = np.zeros((4, 6, len(encoding) - 1), np.uint8)
    pixels[:2, :3, encoding.index("r")] = 250
    frame = image(pixels, encoding, padding=5)
    assert read("color", frame, color=(255, 0, 0)) == 0.25
    assert read("color", frame, color=(255, 0, 0), region=(0, 0, 0.5, 0.5)) == 1
    assert read("color", frame, color=(0, 0, 255)) == 0


@pytest.mark.parametrize(
    ("pixels", "encoding"),
    [
        (np.full((480, 640), 51, np.uint8), "mono8"),
        (np.full((4, 6), 51, np.uint8), "bayer_rggb8"),
        (np.full((4, 6), 13107, ">u2"), "mono16"),
        (np.tile(np.uint8([128, 51]), (4, 6, 1)), "yuv422"),
    ],
)
def test_brightness(pixels, encoding):
    assert read("brightness", image(pixels, encoding, padding=3)) == pytest.approx(0.2)


def test_motion_is_the_share_of_changed_pixels():
    motion, dark = SIGNALS["motion"](), np.zeros((4, 4), np.uint8)
    lit = dark + np.uint8([200, 5, 5, 5])
    assert [motion.read(image(each, "mono8")) for each in (dark, lit, lit)] == [None, 0.25, 0]


@pytest.mark.parametrize("order", "<>")
def test_depth_in_metres_from_either_encoding_and_byte_order(order):
    assert read("depth", image(np.array([[0, 1500, 4000]], f"{order}u2"), "16UC1", 1)) == 1.5
    assert read("depth", image(np.array([[NAN, 1.5, INF]], f"{order}f4"), "32FC1")) == 1.5
    assert read("depth", image(np.array([[NAN, 0]], f"{order}f4"), "32FC1")) is None


@pytest.mark.parametrize("fault", [{"step": 3}, {"step": 9}, {"height": 0}, {"encoding": "h264"}])
def test_a_frame_that_does_not_fit_its_layout_is_bad(fault):
    frame = image(np.zeros((4, 6), np.uint8), "mono8")
    for field, value in fault.items():
        setattr(frame, field, value)
    with pytest.raises(ValueError, match=r"step|bytes|encoding"):
        read("brightness", frame)


def test_a_cloud_with_gaps_mixed_types_padded_rows_and_nan():
    layout = {"names": ["z", "x", "y"], "formats": [">i2", ">f8", ">f4"], "offsets": [1, 4, 16]}
    kind = np.dtype(layout | {"itemsize": 24})
    points = np.zeros((2, 3), kind)
    points[:, :2] = [[(0, 3, 4), (0, NAN, 0)], [(2, 1, 2), (0, INF, 1)]]
    points[:, 2] = (0, 0.1, 0)  # In the padding of each row.
    fields = [("z", 1, 3), ("x", 4, 8), ("y", 16, 7)]
    message = cloud(
        [],
        height=2,
        width=2,
        point_step=24,
        row_step=72,
        is_bigendian=True,
        fields=[{"name": name, "offset": at, "datatype": code} for name, at, code in fields],
        data=np.frombuffer(points.tobytes(), np.uint8),
        is_dense=True,
    )
    assert (read("points", message), read("nearest", message)) == (2, 3)
    assert (read("points", message, z=(-1, 1)), read("nearest", message, z=(-1, 1))) == (1, 5)


def test_an_empty_cloud_is_clear_and_a_short_one_is_bad():
    assert read("nearest", cloud([])) == INF
    with pytest.raises(ValueError, match="do not fit"):
        read("nearest", cloud([[1, 2, 3]], width=2))


def test_velocity_position_and_force():
    stamped = make("geometry_msgs/TwistStamped", twist=twist(0.5, -1))
    for message in (twist(0.5, -1), stamped, odometry(0.5, -1)):
        assert (read("speed", message), read("turn", message)) == (0.5, -1)
    assert read("distance", odometry(pose={"pose": {"position": {"x": 4}}}), to=(1, 4)) == 5
    push = make("geometry_msgs/WrenchStamped", wrench={"force": {"x": 3, "z": 4}})
    assert (read("force", push), read("torque", push)) == (5, 0)


def test_diagnostic_levels_as_rclpy_gives_them():
    ros = pytest.importorskip("diagnostic_msgs.msg")
    statuses = [ros.DiagnosticStatus(name=n, level=at) for n, at in (("a", b"\1"), ("b", b"\2"))]
    array = ros.DiagnosticArray(status=statuses)
    assert [read("level", array, status=name) for name in ("", "a", "c")] == [2, 1, None]


def test_arrays_as_rclpy_gives_them():
    ros = pytest.importorskip("sensor_msgs.msg")
    assert read("range", ros.LaserScan(ranges=[0.0, 2.0], angle_increment=1.0)) == 2.0
    frame = ros.Image(height=1, width=2, step=2, encoding="mono8", data=[0, 255])
    assert read("brightness", frame) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("signal", "options"),
    [
        ("range", {"sector": (1,)}),
        ("color", {}),
        ("depth", {"region": (0, 0, 2, 1)}),
        ("effort", {}),
    ],
)
def test_options_that_cannot_work_are_refused(signal, options):
    with pytest.raises(InputError):
        SIGNALS[signal](**options)
