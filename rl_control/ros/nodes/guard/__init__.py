"""The only writer to the actuator. It leaves logging to the supervisor, because a blocked terminal would stall it."""

from rl_control.experiment.scenario import Scenario
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.nodes.base import GraphNode
from rl_control.ros.nodes.guard.joints import LockstepGuard, RealtimeGuard


def create(name: str, plan: LaunchPlan, scenario: Scenario) -> GraphNode:
    return (LockstepGuard if plan.mode == "lockstep" else RealtimeGuard)(name, plan, scenario)
