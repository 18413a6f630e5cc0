"""From what was logged, at whatever times, to an episode on the control period's grid."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rl_control.core.channels import Channels
from rl_control.core.clock import nanoseconds
from rl_control.core.episode import Episode, Measurement
from rl_control.estimation.estimator import EstimatorSettings, longest_gap
from rl_control.estimation.smoothing import smooth


@dataclass
class Log:
    """Raw samples with unwrapped angles, the estimates made from them, and the commands applied, as they arrived."""

    samples: list[Measurement] = field(default_factory=list)
    estimates: list[Measurement] = field(default_factory=list)
    commands: list[Measurement] = field(default_factory=list)

    def episode(self, start: int, steps: int, dt: float, channels: Channels, settings: EstimatorSettings) -> Episode:
        """Up to `steps` steps from the estimate stamped `start`; fewer if the log ends, or its clock jumps."""
        period, gap = nanoseconds(dt), longest_gap(dt)
        samples, estimates = _unbroken(self.samples, start, gap, 0), _unbroken(self.estimates, start, gap, 0)
        commands = _unbroken(self.commands, start, gap, 2 * period)
        covered = min(samples[-1].stamp, estimates[-1].stamp, commands[-1].stamp + period) - start
        grid = start + period * np.arange(min(steps, (covered + period // 2) // period) + 1)

        # Each command holds until the next, and a step's input is the mean over the step.
        changes = np.array([command.stamp for command in commands]) - start
        held = np.diff(np.clip((grid - start)[:, None], changes, [*changes[1:], np.iinfo(np.int64).max]), axis=0)
        inputs = held / period @ np.array([command.values for command in commands])

        stamps = np.array([estimate.stamp for estimate in estimates])
        observed = np.array([estimates[np.abs(stamps - stamp).argmin()].values for stamp in grid])
        states = smooth(samples, grid, channels, settings)
        turns = np.zeros(channels.size)  # that a rig has made in earlier trials
        turns[channels.angles] = 2 * np.pi * np.rint(states[0, channels.angles] / (2 * np.pi))
        return Episode(states - turns, inputs, observed - turns)

    def steps_since(self, start: int, dt: float) -> int:
        """How many periods the estimates cover from the one stamped `start`, with no jump of the clock."""
        if all(estimate.stamp != start for estimate in self.estimates):
            return 0
        return round((_unbroken(self.estimates, start, longest_gap(dt), 0)[-1].stamp - start) / nanoseconds(dt))

    def trim(self, rows: int) -> None:
        """Forget all but the last `rows` of each kind."""
        for kind in vars(self).values():
            del kind[:-rows]

    def reaches(self, start: int, end: int, last_command: int) -> bool:
        """Whether a trial's first and last estimates and commands have all arrived."""
        wanted = (self.estimates, start), (self.commands, start), (self.estimates, end), (self.commands, last_command)
        return all(any(row.stamp == stamp for row in reversed(rows)) for rows, stamp in wanted)


def _unbroken(rows: Sequence[Measurement], start: int, gap: int, slack: int) -> Sequence[Measurement]:
    """The rows from the one stamped `start` until the clock jumps. A row up to `slack` behind is merely late."""
    stamps = np.array([row.stamp for row in rows])
    first = int(np.flatnonzero(stamps == start)[0])
    stamps, rows = stamps[first:], rows[first:]
    behind = np.maximum.accumulate(stamps) - stamps
    jumps = np.flatnonzero((behind > slack) | (np.diff(stamps, prepend=start) > gap))
    count = jumps[0] if len(jumps) else len(rows)
    return [Measurement(int(stamp), row.values) for stamp, row in zip(stamps + behind, rows[:count], strict=False)]
