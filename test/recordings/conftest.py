from types import SimpleNamespace

import numpy as np
import pytest

from rl_control.core.settings import nest, validated
from rl_control.recordings.reading import Signal, read
from rl_control.recordings.settings import settings_for

CARTPOLE = (
    Signal("cart.position", "m", "state"),
    Signal("pole.position", "rad", "state", periodic=True),
    Signal("cart.velocity", "m/s", "state", required=False),
    Signal("pole.velocity", "rad/s", "state", required=False),
    Signal("cart.effort", "N", "input"),
)


@pytest.fixture
def said():
    return []


@pytest.fixture
def load(said):
    def load(path, settings=None, signals=CARTPOLE, dt=0.01):
        kind = settings_for(signal.name for signal in signals)
        return read(path, signals, dt, validated(kind, nest(settings or {}), "data"), said.append)

    return load


@pytest.fixture
def swing():
    """Three seconds of a cart-pole at 100 Hz, in which the pole turns more than once. `rows` start with the time."""
    t = np.arange(301) / 100
    states = np.column_stack([0.3 * np.sin(2 * t), 3 * t + np.sin(t), 0.6 * np.cos(2 * t), 3 + np.cos(t)]).round(6)
    efforts = (4 * np.sin(7 * t) + 0.125).round(6)

    def matches(segment, first=0, last=300):
        expected = states[first : last + 1].copy()
        expected[:, 1] -= 2 * np.pi * np.rint(expected[0, 1] / (2 * np.pi))
        np.testing.assert_allclose(segment.states, expected, rtol=0, atol=1e-12)
        np.testing.assert_allclose(segment.inputs[:, 0], efforts[first:last], rtol=0, atol=1e-12)

    return SimpleNamespace(states=states, efforts=efforts, rows=np.column_stack([t, states, efforts]), matches=matches)


@pytest.fixture
def table(tmp_path):
    def write(rows, names=("time", *(signal.name for signal in CARTPOLE))):
        lines = [",".join(names), *(",".join(map(repr, row)) for row in np.asarray(rows).tolist())]
        (tmp_path / "log.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / "log.csv"

    return write


@pytest.fixture
def vehicle():
    names = ["x", "y", "z", "qx", "qy", "qz", "qw", "vx", "vy", "vz", "wx", "wy", "wz"]
    return [Signal(name, "", "state") for name in names] + [Signal(f"thrust{n}", "N", "input") for n in range(4)]


@pytest.fixture
def shared(root):
    if not (root.parent / "shared").exists():
        pytest.skip("../shared is absent")
    return root.parent / "shared"
