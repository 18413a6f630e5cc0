"""Learn a model from bags or CSV files."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rl_control.cli.common import conduct, opened, overrides, say
from rl_control.core.errors import InputError


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO", help="a shipped name or a YAML file")
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA", help="a bag, a run folder or a CSV file")
    parser.add_argument(
        "--test",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="DATA",
        help="score on these, and never fit them",
    )
    parser.add_argument(
        "--window",
        type=float,
        default=0.5,
        metavar="SECONDS",
        help="how far each scored prediction runs (default: %(default)s)",
    )
    parser.set_defaults(resume=None)


def execute(options: Namespace) -> int:
    from rl_control.experiment.run_folder import FIT, RunFolder
    from rl_control.experiment.scenario import load_for_fitting

    scenario = load_for_fitting(options.scenario, overrides(options))
    if not 0 < options.window <= 2000 * scenario.task.dt:
        raise InputError(f"--window must be above 0, and at most 2000 steps of task.dt, not {options.window:g} s")
    scenario.make_fitter().check(scenario.model)
    from rl_control.experiment import fitting, recorded
    from rl_control.models.scoring import steps_of

    episodes, tests = (recorded.episodes_in(paths, scenario, say) for paths in (options.data, options.test))
    fitting.require_usable(episodes, tests)
    for name in recorded.steady_inputs(episodes, scenario):
        say(f"{name} never varies in the recordings, so its effect stays a guess")
    steps = steps_of(options.window, scenario.task.dt, tests or episodes)
    with opened(options, scenario, lambda: RunFolder.create(options.out, scenario, FIT)) as folder:
        return conduct(folder, lambda: fitting.fit(folder, scenario, episodes, tests, steps, say))
