import numpy as np
import pytest

from rl_control.core.integrators import runge_kutta


def test_runge_kutta_is_of_fourth_order():
    coarse, fine = (abs(runge_kutta(lambda x: -x * x, np.ones(1), 1.0, step)[0] - 0.5) for step in (0.05, 0.025))
    assert np.log2(coarse / fine) == pytest.approx(4, abs=0.2)
