"""The supervisor's and the runner's halves, joined directly so that news can be delayed and batched at will."""

import numpy as np
import pytest

from rl_control.control.loading import policy_from
from rl_control.core.artifacts import Artifact
from rl_control.core.episode import Measurement
from rl_control.experiment.conductor import Conductor
from rl_control.experiment.rig import Driver
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.supervision import Supervision
from rl_control.experiment.updates import PolicyStage


class Loop:
    def __init__(self, scenario, path):
        self.books = Supervision(RunFolder.create(path, scenario, "realtime"), print)
        self.conductor = Conductor(self.books, self, "realtime", deploying=False)
        self.driver = Driver(scenario, True, self.conductor.on_progress)
        self.send_order, self.send_record, self.tick = self.driver.order, print, 0
        first = PolicyStage(scenario, 0.05).update([], b"", scenario)
        self.driver.offer(first.id, policy_from(Artifact.from_bytes(first.data)))
        self.conductor.on_policy(first)
        self.arm(True)

    def arm(self, armed):
        self.driver.set_armed(armed)
        self.conductor.on_guard(armed)

    def run(self, ticks, stride=1):
        for _ in range(ticks):
            self.tick += stride
            row = Measurement(self.tick * 50 * 10**6, np.zeros(4))
            self.conductor.on_step(row, [row])
            self.conductor.on_command(Measurement(row.stamp, self.driver.step(row.stamp, row.values)))
            self.conductor.advance(0.05 * self.tick)


@pytest.fixture
def loop(cartpole, tmp_path):
    return Loop(cartpole, tmp_path)


def test_a_trial_broken_by_an_instant_rearm_is_kept_as_cut_short(loop):
    loop.run(30)
    loop.arm(False)
    loop.arm(True)
    loop.run(100)
    (record,) = loop.books.records
    assert record.outcome == "cut short"
    assert 15 < record.episode.steps < 25


def test_missed_ticks_still_count_as_experience(loop):
    loop.run(20)
    loop.run(5, stride=2)
    loop.run(60)
    assert loop.books.summary["experience_s"] == 2.25
