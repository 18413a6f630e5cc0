"""The one network under every model-free learner."""

from itertools import pairwise

import numpy as np

from rl_control.core.arrays import Array
from rl_control.learners.model_free import kernels
from rl_control.learners.model_free.settings import NetworkSettings

_NOTHING = np.zeros(0, np.float32)


class Mlp:
    """A perceptron with its optimiser and a copy that lags. Batches are (rows, component), in float32.

    `last` scales the last layer's first weights. `extra` more parameters follow the layers', for the caller to use.
    """

    def __init__(
        self,
        sizes: list[int],
        settings: NetworkSettings,
        rng: np.random.Generator,
        last: float = 1.0,
        extra: int = 0,
    ) -> None:
        self.sizes, self.tanh = np.array(sizes, np.int64), settings.activation == "tanh"
        parts = []
        for fan, width in pairwise(self.sizes):
            deviation = settings.weight_deviation or fan**-0.5
            parts += [rng.normal(0, deviation, fan * width), rng.normal(0, settings.bias_deviation, width)]
        parts[-2:] = last * parts[-2], last * parts[-1]
        self.parameters = np.concatenate([*parts, np.zeros(extra)], dtype=np.float32)
        self.gradient, self.lagging = np.zeros_like(self.parameters), self.parameters.copy()
        self.extra, self.extra_gradient = (part[len(part) - extra :] for part in (self.parameters, self.gradient))
        self._moments, self._count = np.zeros((2, len(self.parameters)), np.float32), np.zeros(1, np.int64)
        self._kept = np.empty((sum(sizes), 0), np.float32)

    def __call__(self, inputs: Array, lagging: bool = False) -> Array:
        """The outputs. The methods below then concern this batch."""
        if self._kept.shape[1] != len(inputs):
            self._kept = np.empty((len(self._kept), len(inputs)), np.float32)
        return kernels.forward(self.lagging if lagging else self.parameters, self.sizes, self.tanh, inputs, self._kept)

    def by_input(self, by_output: Array) -> Array:
        """A loss's slope in the inputs, given that in the outputs."""
        return kernels.backward(self.parameters, self.sizes, self.tanh, self._kept, by_output, _NOTHING).T

    def descend(self, by_output: Array, settings: NetworkSettings) -> None:
        """One step of Adam down a loss with that slope in the outputs."""
        kernels.backward(self.parameters, self.sizes, self.tanh, self._kept, by_output, self.gradient)
        rate, longest = settings.learning_rate, settings.gradient_clip
        if not kernels.adam(self.parameters, self.gradient, self._moments, self._count, rate, longest):
            raise FloatingPointError("the network diverged: lower learner.learning_rate")

    def catch_up(self, share: float) -> None:
        """Move the lagging copy that share of the way."""
        kernels.approach(self.lagging, self.parameters, share)

    def state(self) -> dict[str, Array]:
        """The very arrays, so that writing to them restores it."""
        return {"parameters": self.parameters, "lagging": self.lagging, "moments": self._moments, "count": self._count}
