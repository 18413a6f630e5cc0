"""Run an experiment in one process, with no ROS."""

import signal
from argparse import ArgumentParser, Namespace
from functools import partial

from rl_control.cli.common import chosen_scenario, conduct, experiment_arguments, say


def arguments(parser: ArgumentParser) -> None:
    experiment_arguments(parser)


def execute(options: Namespace) -> int:
    scenario = chosen_scenario(options, "train")
    from rl_control.experiment.mission import Mission

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if isinstance(scenario, Mission):
        from rl_control.experiment.mission_loop import carry_out

        return conduct(options, scenario, "train", partial(carry_out, mission=scenario, say=say))
    from rl_control.experiment.training import train

    return conduct(options, scenario, "train", lambda folder: train(folder, say))
