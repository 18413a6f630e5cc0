"""Start the ROS 2 graph, in simulation or on a robot."""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from rl_control.cli.common import chosen_scenario, conduct, experiment_arguments, opened, say
from rl_control.core.errors import InputError

if TYPE_CHECKING:
    from rl_control.experiment.scenario import Scenario
    from rl_control.ros.graph import Mode

_HALTING, _LANDING = 3.0, 600.0  # s that a stopped guard may take


def arguments(parser: ArgumentParser) -> None:
    experiment_arguments(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--robot", action="store_true", help="no simulator: use the driver's topics, once armed")
    where.add_argument("--realtime", action="store_true", help="simulate on the wall clock, not in lock-step")
    parser.add_argument("--policy", type=Path, metavar="FILE", help="run this from arming until stopped; no learning")
    parser.add_argument("--namespace", default="/rl_control", help="of the nodes and topics (default: %(default)s)")
    parser.add_argument(
        "--part",
        choices=("all", "rig", "learners"),
        default="all",
        help="with --robot: which nodes run on this computer",
    )


def execute(options: Namespace) -> int:
    mode: Mode = "robot" if options.robot else "realtime" if options.realtime or options.policy else "lockstep"
    if options.part != "all" and (options.policy or not options.robot):
        raise InputError("--part is for learning on a robot: it needs --robot, and no --policy")
    if options.resume and (options.policy or options.part == "learners"):
        raise InputError("--resume is for the computer that holds a learning run's folder")
    from rl_control.core.extras import require
    from rl_control.experiment.scenario import AnyScenario, Scenario

    scenario = chosen_scenario(options, mode)
    if not isinstance(scenario, AnyScenario):
        raise InputError(f"{scenario.name} has no plant to put on topics: use `rl-control train`")
    policy = b""
    if isinstance(scenario, Scenario):
        policy = _deployable(options.policy, scenario) if options.policy else b""
        if mode == "robot" and not scenario.guard.envelope(scenario.plant, 0).limited:
            say("this scenario gives no joint a limit, so the guard will never brake")
    elif options.policy or options.part != "all":
        raise InputError("interval MPC learns as it controls, in one node: leave out --policy and --part")
    require("ros")

    from rl_control.experiment.procedures import begin
    from rl_control.experiment.run_folder import RunFolder
    from rl_control.ros import graph, territory
    from rl_control.ros.launch_plan import LaunchPlan
    from rl_control.ros.launcher import Launcher

    namespace, nodes = territory.normalised(options.namespace), graph.nodes(scenario, mode, bool(policy))
    if options.part != "all":
        nodes = [name for name in nodes if (name in graph.LEARNERS) == (options.part == "learners")]

    def new() -> RunFolder:
        return RunFolder.create(options.out, scenario, mode) if policy else begin(options.out, scenario, mode, say)

    def launch(folder: RunFolder) -> None:
        if policy:
            folder.adopt_policy(policy)
        plan = LaunchPlan(str(folder.path.resolve()), namespace, mode, bool(policy), nodes)
        halting = _HALTING if isinstance(scenario, Scenario) or mode != "robot" else _LANDING
        Launcher(plan, scenario.guard.timeout * scenario.task.dt, halting, say).run()

    territory.prepare_environment(local=mode != "robot" and not scenario.sim.network)
    with territory.claim(namespace, nodes, simulated=() if mode == "robot" else graph.sensors(scenario)):
        if options.part != "learners":
            with opened(options, scenario, new) as folder:
                return conduct(folder, lambda: launch(folder))
        with tempfile.TemporaryDirectory() as scratch:  # the rig's computer keeps the run folder
            say(f"the learners are waiting for trials in {namespace}")
            launch(RunFolder.create(options.out or Path(scratch), scenario, mode))
        return 0


def _deployable(path: Path, scenario: "Scenario") -> bytes:
    from rl_control.control.loading import READERS
    from rl_control.core.artifacts import Artifact, load
    from rl_control.learners.base import Proposal

    def checked(artifact: Artifact) -> bytes:
        scenario.check_policy(Proposal.from_artifact(artifact).policy)
        scenario.check_identity(artifact.manifest.get("plant", scenario.identity()))
        return artifact.to_bytes()

    return load(path, dict.fromkeys(READERS, checked))
