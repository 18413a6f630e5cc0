"""A network that chooses actions. It needs NumPy alone."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np

from rl_control.core import stored
from rl_control.core.arrays import Array

Head = Literal["values", "logits", "mean", "squashed"]
CLIP = 10.0  # standard deviations, beyond which an observation is cut off
_DECISIVE = 1e30  # more than any value


def respond(
    parameters: Array, sizes: Array, tanh: bool, squashed: bool, normaliser: Array, observation: Array, noise: Array
) -> Array:
    """The network's outputs for one observation, plus `noise`. Training compiles this same function.

    `parameters` has each layer's weights (outputs, inputs) and then its biases. `normaliser` is a mean and a factor.
    """
    values = np.minimum(np.maximum((observation - normaliser[0]) * normaliser[1], np.float32(-CLIP)), np.float32(CLIP))
    start = 0
    for layer in range(1, len(sizes)):
        biases = start + sizes[layer - 1] * sizes[layer]
        weights, start = parameters[start:biases].reshape((sizes[layer], -1)), biases + sizes[layer]
        values = weights @ values + parameters[biases:start]
        if layer < len(sizes) - 1:
            values = np.tanh(values) if tanh else np.maximum(values, np.float32(0))
    return (np.tanh(values) if squashed else values) + noise


@dataclass(frozen=True)
class Actor:
    """Exploring is adding noise to the outputs, whatever they mean.

    head: `values` of the actions, with a random one at the rate `spread`; their `logits`; or a continuous action's
        `mean`, `squashed` by tanh or not, with Gaussian noise of the deviation `spread`.
    actions: one row for each discrete action; or the least and greatest continuous one, which -1 and 1 stand for.
    """

    head: Head
    tanh: bool
    parameters: Array
    sizes: Array
    normaliser: Array
    actions: Array
    spread: Array

    @property
    def discrete(self) -> bool:
        return self.head in ("values", "logits")

    def noise(self, count: int, rng: np.random.Generator | None) -> Array:
        """For `count` steps; none without `rng`."""
        noise = np.zeros((count, self.sizes[-1]), np.float32)
        if rng is None:
            return noise
        if self.head == "values":
            draws = rng.random(count)
            steps = np.flatnonzero(draws < self.spread[0])
            noise[steps, (draws[steps] / self.spread[0] * self.sizes[-1]).astype(int)] = _DECISIVE
        elif self.head == "logits":
            noise[:] = rng.gumbel(size=noise.shape)
        else:
            noise[:] = self.spread * rng.standard_normal(noise.shape)
        return noise

    def choice(self, outputs: Array) -> Any:
        """What the learner calls the action: an index, or shares of the range, which noise may take beyond it."""
        return outputs.argmax() if self.discrete else outputs

    def action(self, choice: Any) -> Any:
        if self.discrete:
            return self.actions[choice]
        low, high = self.actions
        return np.minimum(np.maximum(low + (choice + 1) / 2 * (high - low), low), high).astype(low.dtype)

    def choose(self, observation: Array, rng: np.random.Generator | None = None) -> Any:
        network = self.parameters, self.sizes, self.tanh, self.head == "squashed", self.normaliser
        return self.choice(respond(*network, observation.astype(np.float32), self.noise(1, rng)[0]))

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """For an artifact's manifest and its arrays. They stay as they are when learning goes on."""
        arrays = {name: value.copy() for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return {"head": self.head, "tanh": self.tanh}, arrays

    @classmethod
    def from_parts(cls, manifest: dict[str, Any], arrays: dict[str, Array]) -> "Actor":
        head, sizes = manifest["head"], stored.array(arrays, "sizes", None, dtype=np.int64).tolist()
        if head not in get_args(Head) or len(sizes) < 2 or min(sizes) < 1:
            raise ValueError(f"no network has the head {head!r:.40} and layers of {sizes!s:.80}")
        count = sum((fan + 1) * width for fan, width in pairwise(sizes))
        stored.array(arrays, "parameters", count + sizes[-1] * (head == "mean"), dtype=np.float32)  # and its spread
        stored.array(arrays, "normaliser", 2, sizes[0], dtype=np.float32)
        names = "parameters", "sizes", "normaliser", "actions", "spread"
        actor = cls(head, stored.typed(bool, manifest["tanh"]), *(arrays[name] for name in names))
        shape = (sizes[-1], *arrays["actions"].shape[1:2]) if actor.discrete else (2, sizes[-1])
        stored.array(arrays, "actions", *shape, dtype=np.floating if len(shape) == 2 else np.integer)
        stored.array(arrays, "spread", {"logits": 0, "mean": sizes[-1]}.get(head, 1))
        if not np.isfinite(actor.action(actor.choose(np.zeros(sizes[0])))).all():
            raise ValueError("its action is not finite")
        return actor
