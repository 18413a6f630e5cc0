"""Filling a template: one file that needs no network, in which names from users' files stay text."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from rl_control.core.files import write_atomically
from rl_control.report import plots

Contents = tuple[dict[str, bytes | None], dict[str, Any]]
"""A page's figures, and the `scene`: whatever else its template needs."""


def write_page(path: Path, template: str, figures: Mapping[str, bytes | None], **contents: Any) -> None:
    pages = Environment(loader=PackageLoader("rl_control.report", "."), autoescape=True, undefined=StrictUndefined)
    page = pages.get_template(f"{template}.html.j2").render(
        **contents,
        figures={name: svg and b64encode(svg).decode() for name, svg in figures.items()},
        colours={"base": plots.BLUE, "link": plots.ORANGE, "target": plots.GREEN, "track": plots.GREY},
    )
    write_atomically(path, page.encode(errors="replace"))
