import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rl_control.core.arrays import wrap
from rl_control.core.errors import InputError
from rl_control.core.settings import declarations, keys
from rl_control.recordings.settings import settings_for


def test_samples_on_the_grid_come_out_exactly_and_inputs_are_averaged(table, swing, load, said):
    (segment,) = load(table(np.add(swing.rows, [1.75e9, 0, 0, 0, 0, 0])), dt=0.05)
    np.testing.assert_array_equal(segment.states, swing.states[::5])
    np.testing.assert_allclose(segment.inputs[:, 0], swing.efforts[:-1].reshape(-1, 5).mean(axis=1), atol=1e-5)
    assert said == []


def test_samples_off_the_grid_are_interpolated_and_commands_weighted_by_time(table, load):
    t = np.array([0, 0.004, 0.013, 0.02])
    (segment,) = load(table(np.column_stack([t, t, 2 * t, t + 1, t + 2, [1, 6, -4, 99]])))
    np.testing.assert_allclose(segment.states[:, 1], [0, 0.02, 0.04])
    np.testing.assert_allclose(segment.inputs[:, 0], [0.4 * 1 + 0.6 * 6, 0.3 * 6 - 0.7 * 4])


def test_a_delay_moves_the_commands_later(table, swing, load):
    (segment,) = load(table(swing.rows), {"command_delay": 0.02})
    np.testing.assert_array_equal(segment.states, swing.states[2:])
    np.testing.assert_array_equal(segment.inputs[:, 0], swing.efforts[:-3])


@pytest.mark.parametrize("recorded", [wrap, lambda angle: angle % (2 * np.pi), lambda angle: angle - 6 * np.pi])
def test_angles_read_the_same_however_they_are_wrapped(recorded, table, swing, load):
    swing.rows[:, 2] = recorded(swing.rows[:, 2])
    swing.matches(*load(table(swing.rows)))


def test_a_long_gap_splits_and_a_short_one_is_bridged(table, swing, load):
    path = table(np.delete(swing.rows, np.s_[101:150], axis=0))
    before, after = load(path)
    swing.matches(before, 0, 100)
    swing.matches(after, 150, 300)
    assert after.start == 1.5
    assert len(load(path, {"longest_gap": 0.5})) == 1


@pytest.mark.parametrize("jump", [-1.5, -0.035, 1000])
def test_no_step_spans_a_jump_of_the_clock(jump, table, swing, load):
    swing.rows[150:, 0] += jump
    before, after = load(table(swing.rows), {"longest_gap": 5})
    swing.matches(before, 0, 149)
    swing.matches(after, 150, 300)


@pytest.mark.parametrize(
    ("column", "value", "report"),
    [
        (0, 0.0, "out of order"),
        (0, 1e6, "out of order"),
        (1, 5.0, "spikes in cart.position: 1, the first 1.2 s in"),
        (2, 3.6 + np.sin(1.2) + np.pi, "spikes in pole.position"),
        (4, np.nan, "pole.velocity that are missing"),
        (3, 1.7e308, "cart.velocity that are missing"),
    ],
)
def test_a_lone_bad_reading_is_dropped_and_reported(column, value, report, table, swing, load, said):
    swing.rows[120, column] = value
    (segment,) = load(table(swing.rows))
    np.testing.assert_allclose(segment.states, swing.states, atol=2e-4)
    assert len(said) == 1 and report in said[0]


def test_noise_impacts_and_pulses_of_force_are_not_spikes(table, swing, load, said):
    rows = swing.rows + np.random.default_rng(0).normal(0, [0, 0.01, 0.01, 0.01, 0.01, 0], swing.rows.shape)
    rows[100:, 3] -= 5
    rows[200, 5] = 500
    (segment,) = load(table(rows))
    np.testing.assert_array_equal(np.column_stack([segment.states[:-1], segment.inputs]), rows[:-1, 1:])
    assert said == []


def test_velocities_that_are_only_zeros_count_as_not_recorded(table, swing, load, said):
    swing.rows[:, 4] = 0
    (segment,) = load(table(swing.rows))
    assert np.isnan(segment.states).all(axis=0).tolist() == [False, False, False, True]
    assert "always zero" in said[0]


def test_only_rows_within_the_range_are_kept(table, swing, load):
    height = np.ones(301)
    height[[*range(20), 100]] = 0
    names = "time", "cart.position", "pole.position", "cart.velocity", "pole.velocity", "cart.effort", "height"
    path = table(np.column_stack([swing.rows, height]), names)
    first, second = load(path, {"keep.column": "height", "keep.range": [0.3, np.inf]})
    swing.matches(first, 20, 99)
    swing.matches(second, 101, 300)
    with pytest.raises(InputError, match="height is never between 2 and 3"):
        load(path, {"keep.column": "height", "keep.range": [2, 3]})


def test_quaternions_are_made_continuous_and_frames_are_changed(table, load, vehicle, said):
    t = np.arange(200) / 100
    attitude, moving = Rotation.from_rotvec(np.outer(t, [1, 2, 1.5])), np.column_stack([t, 1 - t, t**2])
    quaternions = attitude.as_quat()
    flipped = quaternions * np.random.default_rng(0).choice([-1, 1], (200, 1))
    flipped[50], flipped[120] = 0, [1, 0, 0, 0]
    rows = np.column_stack(
        [t, moving, flipped, attitude.inv().apply(moving), attitude.apply(moving), np.ones((200, 4))]
    )
    path = table(rows, ["time", *(signal.name for signal in vehicle)])
    (segment,) = load(path, {"velocity_frame": "body", "rate_frame": "world"}, vehicle)
    np.testing.assert_allclose(segment.states, np.column_stack([moving, quaternions, moving, moving]), atol=1e-9)
    assert len(said) == 2


def test_a_recording_shorter_than_a_step_and_a_missing_file_are_refused(table, swing, load, tmp_path):
    with pytest.raises(InputError, match=r"no unbroken step of 0\.05 s"):
        load(table(swing.rows[:4]), dt=0.05)
    with pytest.raises(InputError, match="absent: No such file"):
        load(tmp_path / "absent")


def test_settings_are_flat_parameters():
    kind = settings_for(["cart.position", "cart.effort", "x"])
    assert {"data.columns.cart.position.name", "data.columns.time.unit", "data.columns.x.scale"} < {*keys(kind, "data")}
    assert all(isinstance(row.value, str | float | bool | tuple) for row in declarations(kind(), "data"))


def test_the_settings_import_no_reader():
    code = "import sys, rl_control.recordings.settings; print({'mcap', 'pint', 'sqlite3', 'torch'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_real_cartpole_is_read_by_mapping_alone(shared, load):
    columns = {"cart.position": "cart_pos", "pole.position": "pend_pos", "cart.effort": "force"}
    settings = {f"columns.{signal}.name": name for signal, name in columns.items()}
    path = shared / "data" / "quanser_cartpole" / "167332dirtran.csv"
    (segment,) = load(path, settings | {"columns.pole.position.offset": np.pi})
    assert len(segment.inputs) == 517
    assert segment.states[0, 1] == 0 and abs(segment.states[-1, 1]) == pytest.approx(np.pi, abs=0.01)


def test_the_real_crazyflie_is_read_by_mapping_alone(shared, load, vehicle):
    columns = {"time": "t"} | {axis: f"p{axis}" for axis in "xyz"} | {f"w{axis}": f"w{axis}_vicon" for axis in "xyz"}
    columns |= {f"thrust{n}": f"motor_motor_m{(n - 1) % 4 + 1}" for n in range(4)}
    settings = {f"columns.{signal}.name": name for signal, name in columns.items()}
    settings |= {"keep.column": "pz", "keep.range": [0.3, np.inf], "rate_frame": "world"}
    (segment,) = load(shared / "data" / "crazyflie" / "B3_figure8_fast_rep1.csv", settings, vehicle)
    assert len(segment.inputs) == 1901 and segment.states[:, 2].min() > 0.3
