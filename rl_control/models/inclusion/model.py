"""The inclusion: taking in samples, and bounding where the plant can go."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rl_control.core import tape
from rl_control.core.arrays import Array, pack
from rl_control.core.errors import InputError, nearest
from rl_control.core.interval_kernels import EVERYTHING
from rl_control.core.intervals import Interval, middles
from rl_control.models.inclusion import taylor
from rl_control.models.inclusion.bounds import Bounds, declared
from rl_control.models.inclusion.contraction import absorb
from rl_control.models.inclusion.envelope import Window, constrain, envelope
from rl_control.models.inclusion.equations import Equations, trace
from rl_control.models.inclusion.flow import Estimate, flow
from rl_control.models.inclusion.samples import Steps, write_sample
from rl_control.plants.affine import AffinePlant, Term

_NO_JACOBIAN = np.empty((0, 0))


class Contradiction(ValueError):
    """No model within the bounds explains the samples. `terms` are the suspects, the likeliest first."""

    def __init__(self, terms: Sequence[str]) -> None:
        self.terms = list(terms)
        also = ", ".join([*self.terms[1:], "the noise"])
        suspects = f"the bounds of {terms[0]} (other suspects: {also})" if terms else "the plant's constraints"
        super().__init__(f"the data contradict {suspects}")


def prior(plant: AffinePlant, terms: Mapping[str, Term]) -> tuple[Equations, Bounds, list[str]]:
    """All that is known before any data, and the terms' names."""
    (equations, constrained), unknowns = trace(plant), plant.unknowns()
    if strays := [name for name in terms if name not in unknowns]:
        raise InputError(f"the plant has no term {strays[0]!r}; did you mean {nearest(strays[0], unknowns)!r}?")
    unknowns = unknowns | dict(terms)
    if rough := [name for name in constrained if unknowns[name].ripple]:
        raise InputError(f"model.terms.{rough[0]}.ripple: must be 0, since the term is in a constraint")
    return equations, declared(unknowns, plant.states), list(unknowns)


class Inclusion:
    """Every model that obeys the bounds and explains the samples, of which the latest `window` are kept."""

    def __init__(self, equations: Equations, bounds: Bounds, names: Sequence[str], window: int, sweeps: int) -> None:
        self.equations, self.bounds, self.names, self.sweeps = equations, bounds, list(names), sweeps
        terms, n = bounds.cones.shape
        self.input_size = int(equations.gains[0, 1]) // n
        factors = tape.enclose(equations.factors, np.full(2 * (n + terms) + self.input_size, EVERYTHING))
        factors = factors.reshape(-1, terms + 1)[:, :terms]
        self.rows, self.unsensed = np.flatnonzero(factors.any(axis=1)), np.full(len(factors) - n, EVERYTHING)
        rows = len(self.rows)
        shapes = (window, n), (window, terms), (window, rows, terms), (window, rows), (rows,)
        states, *others = (np.zeros(shape, complex) for shape in shapes)
        self.store = Window._make([states, np.zeros(window), *others, 0])
        self.fit, self.centre = np.column_stack([np.zeros((terms, n)), bounds.nominal]), np.zeros(n)
        self._no_steps = Steps(states[:0], np.zeros(0), np.zeros((0, n, terms + 1), complex))
        self.forget()

    @classmethod
    def of(
        cls, plant: AffinePlant, terms: Mapping[str, Term] | None = None, window: int = 20, sweeps: int = 3
    ) -> "Inclusion":
        """`terms` replace the plant's own declarations, by name."""
        return cls(*prior(plant, terms or {}), window, sweeps)

    def afresh(self) -> "Inclusion":
        """Another with the same bounds, and no samples."""
        return Inclusion(self.equations, self.bounds, self.names, len(self.store.times), self.sweeps)

    def forget(self) -> None:
        """Go back to the bounds alone. The estimate stands until the next sample."""
        self.resume(0)

    def resume(self, count: int) -> None:
        """Take the store as it stands once `count` samples have been added."""
        store, self.count = self.store, count
        hub = max(count - 1, 0) % len(store.times)
        filled = store[:5] if count >= len(store.times) else (part[:count] for part in store[:5])
        self.window = Window._make([*filled, store.slabs, hub])

    def add(self, state: Any, inputs: Any, sensed: Any, time: float = 0.0) -> None:
        """Learn from one sample. `sensed` is the derivative, unless the plant says otherwise. Give noisy values as
        intervals. On a `Contradiction`, all samples are forgotten."""
        box, values = self._packed("state", state, len(self.centre)), self._packed("sensed", sensed, len(self.unsensed))
        self.learn(box, self._packed("inputs", inputs, self.input_size), values, float(time), self._no_steps)

    def learn(self, box: Array, inputs: Array, sensed: Array, time: float, steps: Steps) -> None:
        """As `add`, from packed intervals, and also from the `steps` that led to the state."""
        self.resume(self.count + 1)
        window = self.window
        window.states[window.hub], window.times[window.hub] = box, time
        write_sample(self.equations, self.bounds, window, self.rows, steps, inputs, sensed)
        self._absorb(window, inputs)

    def refine(self) -> None:
        """Reconcile each sample with each other one directly. Unlike `add`, this is quadratic in their number."""
        window, anything = self.window, np.full(self.input_size, EVERYTHING)
        for offset in range(1, 2 * len(window.times) + 1):
            self._absorb(window._replace(hub=(window.hub + offset) % len(window.times)), anything)

    def _absorb(self, window: Window, inputs: Array) -> None:
        fit, blame = np.zeros(self.fit.shape), np.zeros(len(self.names))
        if not absorb(self.equations, self.bounds, window, inputs, self.sweeps, fit, blame):
            ranges, values = self.bounds.ranges, self.fit[:, -1]
            pinned = np.minimum(values - ranges.real, ranges.imag - values) < 1e-3 * np.abs(
                values - self.bounds.nominal
            )
            self.forget()
            raise Contradiction([self.names[term] for term in np.lexsort((-blame, ~pinned)) if blame[term]])
        self.fit, self.centre = fit, middles(window.states[window.hub])

    def estimate(self, lag: float) -> Estimate:
        return Estimate(self.equations.field, self.equations.jacobian, self.fit, self.centre, self.bounds.ranges, lag)

    def predict(self, state: Array, inputs: Array, h: float) -> Array:
        """The estimate's next state, for the middle of the packed `inputs`."""
        held = middles(inputs)
        start = np.concatenate([state, held])
        end = np.empty_like(start)
        flow(self.estimate(0.0), start, held, float(h), end, _NO_JACOBIAN)
        return end[: len(state)]

    @property
    def latest_terms(self) -> Array:
        """The terms at the newest sample, packed."""
        return self.window.values[self.window.hub] if self.count else self.bounds.ranges

    def terms(self, state: Any, time: float = 0.0) -> dict[str, Interval]:
        """Each term over a state or a box of them, without its ripple."""
        box = self._packed("state", state, len(self.centre))
        values = envelope(self.bounds, self.window, box, float(time), float(time))
        constrain(self.equations, box, np.full(self.input_size, EVERYTHING), values)
        return dict(zip(self.names, Interval.unpack(values), strict=True))

    def reach(self, start: Any, inputs: Any, dt: float, means: Any = None, time: float = 0.0) -> Interval:
        """The tube from `start`: one box after each step of `dt`, (steps, state).

        `inputs`, (steps, input), hold the inputs throughout each step. If they vary within it, bounds on their
        `means` make the tube narrower.
        """
        if not 0 < dt < np.inf:
            raise ValueError(f"dt must be positive, not {dt}")
        box = self._packed("start", start, len(self.centre))
        ranges = self._packed("inputs", inputs, len(inputs), self.input_size)
        drives = np.stack([ranges if means is None else self._packed("means", means, *ranges.shape), ranges], axis=1)
        tube = pack(np.zeros((len(drives), len(box))), 0.0)
        for step, drive in enumerate(drives):
            box = tube[step] = self.advance(box, drive, time + step * dt, dt)
        return Interval.unpack(tube)

    def advance(self, box: Array, drive: Array, time: float, h: float) -> Array:
        return taylor.advance(self.equations, self.bounds, self.window, box, drive, float(time), float(h))

    @staticmethod
    def _packed(name: str, values: Any, *shape: int) -> Array:
        packed = Interval.of(values).packed.copy()
        if packed.shape != shape:
            raise ValueError(f"{name} must have the shape {shape}, not {packed.shape}")
        return packed
