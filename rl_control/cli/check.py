"""Validate a scenario and its plant."""

import sys
from argparse import ArgumentParser, Namespace

from rl_control.cli.common import overrides, say


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO", help="a shipped name or a YAML file")
    parser.add_argument("--print", action="store_true", help="print every setting, as a scenario file")


def execute(options: Namespace) -> int:
    from rl_control.experiment import parameter_file, scenario
    from rl_control.experiment.checks import check_plant, examine
    from rl_control.experiment.identification import Identification

    chosen: scenario.Runnable | scenario.Fittable
    name, values = scenario.values_of(options.scenario, overrides(options))
    if scenario.only_fits(values):
        chosen = Identification.build(name, values)
        chosen.make_fitter().check(chosen.model)
    else:
        chosen = scenario.build(name, values)
        check_plant(chosen, simulated=not isinstance(chosen, scenario.Scenario) or chosen.truth.has_equations)
        for weakness in examine(chosen) if isinstance(chosen, scenario.Scenario) else ():
            print(f"rl-control: {weakness}", file=sys.stderr)
    if options.print:
        say(parameter_file.dump(chosen.values()).decode().rstrip())
    else:
        unused = "model" if isinstance(chosen, scenario.Scenario) and not chosen.needs_model else ""
        parts = ", ".join(f"{section} {name}" for section, name in chosen.types.items() if section != unused)
        say(f"{chosen.name} is valid: {parts}; {chosen.outline()}")
    return 0
