"""Experience, as learners see it."""

from dataclasses import dataclass

from rl_control.core.arrays import Array


@dataclass(frozen=True)
class Measurement:
    """One sensor sample: positions, then velocities, with NaN for what was not measured."""

    stamp: int
    values: Array


@dataclass(frozen=True)
class Reading:
    """An estimate of the state, with packed intervals that are sure to hold the state and the other sensed values.

    `lost` names a sensor that has gone silent.
    """

    stamp: int
    state: Array
    box: Array
    sensed: Array
    lost: str = ""


@dataclass(frozen=True)
class Episode:
    """An unbroken stretch of motion, sampled once per control step.

    states: (steps + 1, state), smoothed, with angles unwrapped from a start within half a turn of zero.
    inputs: (steps, input), the commands really applied.
    observed: (steps + 1, state), what the controller was shown at the time.
    recorded: whether it is from a user's recording, and so did not start at rest or pass through our estimator.
    noise: (state), the deviation that the user declared for each reading, where a learner is told it.
    explorer: the id of the policy that explored in it, if one did. A learner is told only that of its latest policy.
    """

    states: Array
    inputs: Array
    observed: Array
    recorded: bool = False
    noise: Array | float = 0.0
    explorer: str = ""

    @property
    def steps(self) -> int:
        return len(self.inputs)
