"""Run an experiment in one process, with no ROS."""

import signal
from argparse import ArgumentParser, Namespace

from rl_control.cli.common import chosen_scenario, conduct, experiment_arguments, say


def arguments(parser: ArgumentParser) -> None:
    experiment_arguments(parser)


def execute(options: Namespace) -> int:
    scenario = chosen_scenario(options, "train")
    from rl_control.experiment.procedures import train

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    return conduct(options, scenario, "train", lambda folder: train(folder, scenario, say))
