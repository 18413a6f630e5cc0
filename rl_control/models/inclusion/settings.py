"""Settings of the inclusion. A scenario adds `terms`, with a group for each of its plant's unknown terms."""

from rl_control.core.settings import Settings, setting


class InclusionSettings(Settings):
    window: int = setting(16, "How many of the latest samples are kept", ge=2, le=1000)
    sweeps: int = setting(2, "Most passes over them for each new one", ge=1, le=10)
    span: int = setting(8, "Steps over which a change of state is compared with the equations", ge=1, le=200)
    settling: int = setting(
        10, "Samples that must agree, after a start or an alarm, for tubes to be valid", ge=1, le=10**4
    )
    timing_error: float = setting(
        0.0, "How much earlier or later than plant.delay a command may act", unit="s", ge=0, le=1
    )
    learn: bool = setting(True, "False keeps every term at its nominal value, for comparison")
