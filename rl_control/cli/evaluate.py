"""Score a run's policy in simulation, on fresh starts."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rl_control.cli.common import output_path, overrides, say
from rl_control.core.errors import InputError


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder")
    parser.add_argument("--starts", type=int, default=50, metavar="N", help="how many tests (default: %(default)s)")


def execute(options: Namespace) -> int:
    from rl_control.control.loading import policy_from
    from rl_control.core.artifacts import load
    from rl_control.core.files import write_atomically
    from rl_control.experiment import mission_loop
    from rl_control.experiment.evaluation import evaluate
    from rl_control.experiment.mission import Mission
    from rl_control.experiment.run_folder import RunFolder

    if not 1 <= options.starts <= 10_000:
        raise InputError(f"--starts must be from 1 to 10000, not {options.starts}")
    folder, changes = RunFolder(options.run), overrides(options)
    scenario = folder.scenario(changes)
    if isinstance(scenario, Mission):
        score = mission_loop.evaluate(scenario, options.starts)
    elif folder.policy.exists():
        score = evaluate(scenario, load(folder.policy, policy_from), options.starts)
    else:
        raise InputError(f"{folder.path} holds no policy: the run ended before it had learned one")
    result = vars(score) | {"good": score.good, "seed": scenario.experiment.seed, "overrides": list(options.set)}
    write_atomically(output_path(options, "evaluation.json"), json.dumps(result, indent=2).encode() + b"\n")
    verdict = "good" if score.good else "not good"
    say(f"{score.successes} of {score.starts} fresh starts succeed ({verdict}); mean cost {score.mean_cost:.3f}")
    return int(not score.good)
