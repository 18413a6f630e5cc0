"""Show the shipped scenarios."""

from argparse import ArgumentParser, Namespace

from rl_control.cli.common import say


def arguments(parser: ArgumentParser) -> None:
    """It has none of its own."""


def execute(options: Namespace) -> int:
    from rl_control.experiment.catalogue import shipped

    scenarios = shipped()
    width = max(map(len, scenarios))
    for name, path in scenarios.items():
        say(f"{name:{width}}  {path.read_text(encoding='utf-8').splitlines()[0].removeprefix('# ')}")
    return 0
