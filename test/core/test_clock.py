import numpy as np
import pytest

from rl_control.core.clock import SECOND, Ticker


@pytest.mark.parametrize("rate", [20, 33, 125, 1000])
def test_ticks_keep_the_beat_at_any_sample_rate_with_jitter(rate):
    times = np.arange(20 * rate) / rate + np.random.default_rng(0).uniform(0, 0.1 / rate, 20 * rate)
    ticker = Ticker(0.05)
    ticks = np.array([time for time in times if ticker.due(round(time * SECOND))])
    assert abs(len(ticks) - 400) <= 1
    assert np.abs(ticks - ticks[0] - 0.05 * np.arange(len(ticks))).max() <= 0.7 / rate


def test_the_beat_restarts_when_the_clock_jumps():
    ticker = Ticker(0.05)
    milliseconds = [1000, 1010, 20, 30, 9000, 9010]
    assert [ticker.due(value * 10**6) for value in milliseconds] == [True, False] * 3
