"""Validate a scenario and its plant."""

from argparse import ArgumentParser, Namespace

from rl_control.cli.common import overrides, say


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO", help="a shipped name or a YAML file")
    parser.add_argument("--print", action="store_true", help="print every setting, as a scenario file")


def execute(options: Namespace) -> int:
    from rl_control.experiment import parameter_file, scenario
    from rl_control.experiment.checks import check_plant

    chosen = scenario.load(options.scenario, overrides(options))
    check_plant(chosen, simulated=True)
    if options.print:
        say(parameter_file.dump(chosen.values()).decode().rstrip())
    else:
        parts = ", ".join(f"{section} {name}" for section, name in chosen.types.items())
        length = "trials" if isinstance(chosen, scenario.Scenario) else "one run"
        say(f"{chosen.name} is valid: {parts}; {length} of {chosen.task.steps} steps of {chosen.task.dt:g} s")
    return 0
