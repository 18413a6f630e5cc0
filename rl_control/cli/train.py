"""Run an experiment in one process, with no ROS; or on many seeds, on all cores."""

from argparse import ArgumentParser, Namespace

from rl_control.cli.common import chosen_scenario, conduct, experiment_arguments, opened, say
from rl_control.core.errors import InputError


def arguments(parser: ArgumentParser) -> None:
    experiment_arguments(parser)
    parser.add_argument(
        "--seeds", metavar="N", help="a run for each of N seeds from --seed up, or of a range such as 100-109"
    )
    parser.add_argument("--workers", type=int, metavar="N", help="with --seeds: runs at once (default: one a core)")


def execute(options: Namespace) -> int:
    from rl_control.experiment import procedures
    from rl_control.experiment.run_folder import BATCH, RunFolder

    if RunFolder(options.resume).summary()["mode"] == BATCH if options.resume else options.seeds is not None:
        from rl_control.cli import batch

        return batch.train(options)
    scenario = chosen_scenario(options, "train")
    if options.seeds is not None:
        raise InputError(f"{options.resume} is a single run: leave out --seeds")
    if options.workers is not None:
        raise InputError("--workers needs --seeds, since one run takes one process")
    with opened(options, scenario, lambda: procedures.begin(options.out, scenario, "train", say)) as folder:
        return conduct(folder, lambda: procedures.train(folder, scenario, say))
