import numpy as np

from rl_control.experiment.settings import RobotSettings
from rl_control.ros.hardware import JointReader

ROBOT = RobotSettings(joints=("slider", "hinge"), offsets=(1.0, 0.5), signs=(1.0, -1.0))


def test_joints_are_matched_by_name_and_mapped():
    values = JointReader(ROBOT).read(1, ["hinge", "other", "slider"], [2.0, 9.0, 3.0], [4.0, 9.0, 5.0])
    np.testing.assert_array_equal(values, [2, -1.5, 5, -4])
    assert np.isnan(JointReader(ROBOT).read(1, ["slider", "hinge"], [0.0, 0.0], [])[2:]).all()
    assert JointReader(ROBOT).read(1, ["slider", "hinge"], [], [1.0, 1.0]) is None


def samples(messages):
    reader = JointReader(ROBOT)
    read = (reader.read(stamp, [name], [{"slider": 1 + k, "hinge": 0.5 - k}[name]], []) for stamp, name, k in messages)
    return [values[:2].tolist() for values in read if values is not None]


def test_separate_messages_stay_paired_after_one_is_lost():
    messages = [(k, name, k) for k in (1, 2, 3, 4) for name in ("slider", "hinge") if (k, name) != (2, "slider")]
    assert samples(messages) == [[1, 1], [3, 3], [4, 4]]


def test_separate_publishers_need_not_share_stamps():
    messages = [(10 * k + lag, name, k) for k in (1, 2) for lag, name in enumerate(("slider", "hinge"))]
    assert samples(messages) == [[1, 1], [2, 2]]
