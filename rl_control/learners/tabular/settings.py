"""Settings of the tabular methods. They share one group, since a run compares all three."""

from typing import Literal

from rl_control.core.settings import Settings, setting

Method = Literal["q_learning", "value_iteration", "policy_iteration"]
_STEPS_PER_STATE, _MOST_STEPS = 50_000, 100_000_000


class TabularSettings(Settings):
    type: Method = setting("q_learning", "Whose policy is saved: q_learning, value_iteration or policy_iteration")
    compare: bool = setting(True, "Run the other two methods as well, for the report")
    discount: float = setting(0.99, "What a reward is worth one move earlier", gt=0, le=0.9999)
    tolerance: float = setting(
        1e-9, "Value iteration's largest error, as a share of the largest reward", ge=1e-15, le=0.1
    )
    steps: int = setting(
        0, f"Q-learning's moves; 0 is {_STEPS_PER_STATE:,} for each cell, up to {_MOST_STEPS:,}", ge=0, le=10**11
    )
    epsilon: float = setting(0.2, "Q-learning's chance of a random action", ge=0, le=1)
    rate_halving: float = setting(
        30.0, "Visits to a state and action after which Q-learning's rate has fallen from 1 to 1/2", gt=0, le=1e12
    )

    def budget(self, states: int) -> int:
        return self.steps or min(_STEPS_PER_STATE * states, _MOST_STEPS)
