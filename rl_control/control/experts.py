"""A feedback policy that blends local linear controllers. Saved policies hold it; no learner makes one."""

from typing import Any

import numpy as np

from rl_control.control.policy import Policy
from rl_control.core import stored
from rl_control.core.arrays import Array
from rl_control.core.channels import Channels


class LocalExperts(Policy):
    """u = limit * tanh(sum_i w_i (b_i + K_i (z - c_i))), with w = softmax(-|s (z - c_i)|^2 / 2).

    z is the state and any remembered inputs, with each angle's sine in its place and their cosines at the end, over
    `scales`. The other arrays are `log_sharpness` (feature), `centres` c (expert, feature), `offsets` b (input, expert)
    and `gains` K (input, expert, feature).
    """

    kind = "policy/experts"

    def __init__(self, channels: Channels, dt: float, arrays: dict[str, Array]) -> None:
        experts, size = stored.array(arrays, "centres", None, len(arrays["scales"])).shape
        inputs = len(channels.inputs)
        shapes = {"scales": [size], "log_sharpness": [size], "offsets": [inputs, experts]}
        for name, shape in (shapes | {"gains": [inputs, experts, size]}).items():
            stored.array(arrays, name, *shape)
        super().__init__(channels, dt, arrays)

    def reset(self) -> None:
        self._memory = np.zeros(len(self.arrays["scales"]) - len(self.channels.angles) - self.channels.size)

    def act(self, state: Any) -> Array:
        effort = self._inputs(self.channels.as_state(state))
        self._memory = np.concatenate([effort, self._memory])[: len(self._memory)]
        return effort

    def _inputs(self, state: Array) -> Array:
        arrays, angles = self.arrays, self.channels.angles
        features = np.concatenate([state, self._memory, np.cos(state[angles])])
        features[angles] = np.sin(state[angles])
        offsets = features / arrays["scales"] - arrays["centres"]
        logits = -np.square(offsets * np.exp(arrays["log_sharpness"])).sum(axis=1) / 2
        weights = np.exp(logits - logits.max())
        opinions = arrays["offsets"] + (arrays["gains"] * offsets).sum(axis=2)
        return np.asarray(self.channels.input_limits * np.tanh(opinions @ weights / weights.sum()))
