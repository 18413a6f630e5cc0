"""Settings of a run, and of a physical machine's interface."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from rl_control.core.channels import Channels
from rl_control.core.errors import InputError
from rl_control.core.settings import Settings, setting

_TOPIC = r"^/?([A-Za-z_][A-Za-z0-9_]*/)*[A-Za-z_][A-Za-z0-9_]*$"


class SeedSettings(Settings):
    seed: int = setting(0, "Fixes every random choice", ge=0, le=2**63 - 1)


class RunSettings(SeedSettings):
    record: bool = setting(True, "Record a bag")


class ExperimentSettings(RunSettings):
    max_experience: float = setting(
        30.0, "Give up after this much experience, recordings apart", unit="s", gt=0, le=86_400, live=True
    )
    recordings: tuple[str, ...] = setting((), "Bags or CSV files to learn from before the first trial")
    confirmations: int = setting(5, "Tests in a row that a policy must pass", ge=1, le=100, live=True)
    confidence: float = setting(
        0.9, "Predicted success from which a policy is tested, not just tried", ge=0, le=1, live=True
    )
    wait_for_operator: bool = setting(False, "Start each trial only on a call to supervisor/next_trial", live=True)


class VehicleInterface(Settings):
    state_topic: str = setting("odom", "Where the driver publishes Odometry or JointState", pattern=_TOPIC)
    imu_topic: str = setting("imu", "Where it publishes Imu, for a plant that has one", pattern=_TOPIC)
    command_topic: str = setting(
        "commands", "Where it takes Float64MultiArray; for an autopilot, Vector3Stamped", pattern=_TOPIC
    )
    twist_frame: Literal["body", "world"] = setting("body", "The frame of odometry's linear velocity: body or world")


class RobotSettings(Settings):
    """Lists follow the order of the plant's joints or inputs. Left out, they change nothing."""

    joints: tuple[Annotated[str, StringConstraints(min_length=1)], ...] = setting(
        (), "The driver's name for each joint"
    )
    state_topic: str = setting("joint_states", "Where the driver publishes JointState", pattern=_TOPIC)
    command_topic: str = setting("commands", "Where the controller takes Float64MultiArray", pattern=_TOPIC)
    offsets: tuple[float, ...] = setting((), "What each joint reads at its zero: centred, or hanging", unit="m, rad")
    signs: tuple[float, ...] = setting((), "1 or -1 for each joint: position = sign * (reading - offset)")
    effort_scales: tuple[float, ...] = setting((), "The number sent for one N or N m of each input")
    use_velocities: bool = setting(True, "Use velocities where the driver reports them")
    check_wiring: bool = setting(True, "Check signs, zeros and mass with a low force before the first trial")

    def completed(self, channels: Channels) -> "RobotSettings":
        """These settings with every list filled in, and checked against the plant."""
        names = channels.joint_names
        defaults = {
            "joints": tuple(names),
            "offsets": (0.0,) * len(names),
            "signs": (1.0,) * len(names),
            "effort_scales": (1.0,) * len(channels.inputs),
        }
        robot = self.model_copy(update={key: getattr(self, key) or default for key, default in defaults.items()})
        for key, default in defaults.items():
            if len(getattr(robot, key)) != len(default):
                raise InputError(
                    f"robot.{key}: needs {len(default)} entries for this plant (got {list(getattr(robot, key))})"
                )
        if len(set(robot.joints)) < len(names):
            raise InputError(f"robot.joints: names a joint twice (got {list(robot.joints)})")
        if any(abs(sign) != 1 for sign in robot.signs):
            raise InputError(f"robot.signs: each must be 1 or -1 (got {list(robot.signs)})")
        if 0 in robot.effort_scales:
            raise InputError("robot.effort_scales: none may be 0")
        return robot
