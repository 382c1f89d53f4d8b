import pytest

from anticip_ros.errors import InputError
from anticip_ros.storage.trajectories import read_trajectories


def test_a_column_of_remarks_is_no_joint_but_a_word_among_numbers_is_refused(tmp_path):
    (path := tmp_path / "arm.csv").write_text("time,hip,remarks\n0,1,\n1,2,checked\n")
    (trajectory,) = read_trajectories(str(path))
    assert (trajectory.joints, trajectory.positions.tolist()) == (("hip",), [[1], [2]])
    path.write_text("time,hip\n0,1\n1,checked\n")
    with pytest.raises(InputError, match=r"line 3.*'checked'"):
        list(read_trajectories(str(path)))
