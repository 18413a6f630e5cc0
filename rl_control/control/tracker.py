"""A feedback policy that follows a path to the target, and then holds it there."""

from typing import Any

import numpy as np

from rl_control.control.policy import Policy
from rl_control.core.arrays import Array
from rl_control.core.channels import Channels

_ASTRAY = 1.0  # rad from the path, in any angle
_PATIENCE = 0.35  # s astray, after which it lets go
_NEAR = 0.5  # the distance from either end of the path, in scales, within which it takes up from there
_DUE, _UNMOVED = 0.15, 0.25  # a distance along the path, in scales; and the share of it that counts as no answer
_WAIT = 2.0  # s that it waits for a drive to answer


class Tracker(Policy):
    """u = limit * tanh(b_t + K_t (x - c_t) / scales) at step t, where the last t holds for good.

    x is the state and any remembered inputs. The arrays are `scales` (size), `path` c (step, size), `offsets` b
    (step, input) and `gains` K (step, input, size). Once `lost`, it sends zero until the plant is near either end of
    the path.
    """

    kind = "policy/tracker"
    trainable = "offsets", "gains"

    def __init__(self, channels: Channels, dt: float, arrays: dict[str, Array]) -> None:
        (steps, self.size), width = arrays["path"].shape, len(channels.inputs)
        expected = {"scales": (self.size,), "offsets": (steps, width), "gains": (steps, width, self.size)}
        if any(arrays[name].shape != expected[name] for name in expected) or not steps or self.size < channels.size:
            raise ValueError("its sizes do not agree")
        self.arrival = steps - 1
        self._path, self._offsets = (arrays[name][..., None].astype(np.float32) for name in ("path", "offsets"))
        self._gains = (arrays["gains"] / arrays["scales"]).astype(np.float32)
        self._limits = channels.input_limits[:, None].astype(np.float32)
        self._turns = np.zeros((self.size, 1), np.float32)
        self._turns[channels.angles] = 1 / (2 * np.pi)
        super().__init__(channels, dt, arrays)

    def reset(self) -> None:
        self._memory, self._astray = np.zeros(self.size - self.channels.size), 0
        self._step: int | None = None
        self._first, self._waiting = np.zeros(0), 0

    @property
    def lost(self) -> bool:
        return self._astray * self.dt > _PATIENCE

    def act(self, state: Any) -> Array:
        seen = np.concatenate([self.channels.as_state(state), self._memory])[:, None]
        if self._step is None or self.lost:
            self._take_up(seen)
        elif self._waiting:
            self._await_motion(seen)
        assert self._step is not None
        if not self.lost:
            astray = np.abs(self._errors(self._step, seen)[self.channels.angles]).max(initial=0) > _ASTRAY
            self._astray = self._astray + 1 if astray else max(0, self._astray - 1)
        limits = self.channels.input_limits
        effort = np.zeros(len(limits)) if self.lost else self.inputs(self._step, seen)[:, 0].clip(-limits, limits)
        self._step = min(self._step + 1, self.arrival)
        self._memory = np.concatenate([effort, self._memory])[: len(self._memory)]
        return effort

    def skip(self, steps: int) -> None:
        if self._step is not None:
            self._step, last = min(self._step + steps, self.arrival), self._memory[: len(self.channels.inputs)]
            self._memory = np.concatenate([np.tile(last, steps), self._memory])[: len(self._memory)]

    def _take_up(self, seen: Array) -> None:
        """A first step always acts, from the nearer end. Where a slider or a turntable has come to rest matters only
        if the links do not tell the ends apart."""
        ends, joints, links = np.array([0, self.arrival]), len(self.channels.joints), self.channels.links
        errors = self._errors(ends, seen)[..., 0] / self.arrays["scales"]
        swings = np.linalg.norm(self._errors(0, self._path[-1])[links]) > 2 * _NEAR
        distances = np.linalg.norm(
            errors[:, np.r_[links if swings else np.arange(joints), joints : 2 * joints]], axis=1
        )
        if self._step is None or distances.min() < _NEAR:
            self._step, self._astray = int(ends[distances.argmin()]), 0
            self._first, self._waiting = seen, 0 if self._step else round(_WAIT / self.dt)

    def _await_motion(self, seen: Array) -> None:
        """A drive may wake late. Until the plant has set off, the path begins again, or it would be left behind."""
        path, size = self.arrays["path"], self.channels.size
        moves = self.channels.difference(seen, self._first)[:, 0], path[self._step] - path[0]
        moved, due = (np.linalg.norm((move / self.arrays["scales"])[:size]) for move in moves)
        self._waiting -= 1
        if due > _DUE:
            self._step, self._waiting = (0, self._waiting) if moved < _UNMOVED * due else (self._step, 0)

    def _errors(self, steps: Any, states: Array) -> Array:
        errors = states - self._path[steps]
        errors -= np.float32(2 * np.pi) * np.rint(errors * self._turns)
        return np.asarray(errors)

    def inputs(self, step: int, states: Array) -> Array:
        """(input, count), for states (size, count) that include the remembered inputs."""
        step = min(step, self.arrival)
        return np.asarray(self._limits * np.tanh(self._offsets[step] + self._gains[step] @ self._errors(step, states)))

    def linearised(self, states: Array) -> "Linearisation":
        return Linearisation(self, states)


class Linearisation:
    """A policy's derivatives along rollouts, (steps, size, count), that go on past its arrival.

    `jacobian` is (steps, input, size, count).
    """

    def __init__(self, policy: Tracker, states: Array) -> None:
        steps = np.minimum(np.arange(len(states)), policy.arrival)
        self._policy, self._errors, gains = policy, policy._errors(steps, states), policy._gains[steps]
        self._squash = policy._limits * (1 - np.tanh(policy._offsets[steps] + gains @ self._errors) ** 2)
        self.jacobian: Array = gains[..., None] * self._squash[:, :, None]

    def gradient(self, by_input: Array) -> dict[str, Array]:
        """The gradient in each trainable array, given that in the inputs, (steps, input, count)."""
        pulls = by_input * self._squash
        by_gain = pulls @ self._errors.swapaxes(1, 2) / self._policy.arrays["scales"]
        rows = np.arange(self._policy.arrival + 1)  # the last takes all later steps
        return {"offsets": np.add.reduceat(pulls.sum(axis=2), rows), "gains": np.add.reduceat(by_gain, rows)}
