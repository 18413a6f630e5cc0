"""Whatever a user's files call a thing, every kind of report shows it as text."""

import json
import re
import shutil
from base64 import b64decode
from dataclasses import replace
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rl_control.core.channels import Channels
from rl_control.experiment import parameter_file
from rl_control.experiment.batch import run_of
from rl_control.experiment.run_folder import BATCH, RunFolder
from rl_control.plants.cartpole import CartPole
from rl_control.plants.unicycle import Unicycle
from rl_control.report.page import write_report
from rl_control.report.plots import grid_of, svg

STORED = Path(__file__).parents[1] / "experiment"
NAME = r"""</script><evil a="'&lt;{{7}}$\no$"""  # markup, a template, and a formula that Matplotlib cannot parse


class NamedCartPole(CartPole):
    @property
    def channels(self):
        (cart, pole), (motor,) = super().channels.joints, super().channels.inputs
        return Channels((replace(cart, name=NAME), pole), (replace(motor, joint=NAME),))


class NamedUnicycle(Unicycle):
    states, inputs = (f"{NAME} x", "y", "heading"), (f"{NAME} speed", "turn_rate")


def copied(name, path, **changes):
    folder = RunFolder(shutil.copytree(STORED / name, path))
    folder.update_summary(scenario=NAME, reason=NAME, **changes)
    return folder


def forget(folder, part):
    """Drop the saved settings that are keyed by the plant's old names."""
    kept = {key: value for key, value in parameter_file.read(folder.params).items() if part not in key}
    folder.params.write_bytes(parameter_file.dump(kept))


def drawn(folder, overrides=None):
    """How often the page shows the name, and the words of its figures."""
    write_report(folder, folder.report, overrides)
    page = folder.report.read_text(encoding="utf-8")
    assert "<evil" not in page and page.count("</script>") == page.count("<script>")
    assert re.search(r"<title>(.*?):", unescape(page))[1] == NAME
    figures = [ElementTree.fromstring(b64decode(data)) for data in re.findall(r'svg\+xml;base64,([^"]*)', page)]
    return unescape(page).count(NAME), [text for figure in figures for text in figure.itertext()]


HEADING = 3  # the scenario twice, and the reason
CHANGES = [{"key": "robot.state_topic", "from": NAME, "to": NAME, "trials": 1}]


def test_trials(tmp_path):
    faults, failures = [{"fault": NAME, "trials": 1}], [{"stage": "model", "error": NAME, "trials": 1}]
    folder = copied("format_1", tmp_path / "run", changes=CHANGES, faults=faults, failed_updates=failures)
    named = f"{__name__}:NamedCartPole"
    count, words = drawn(
        folder, {"plant.type": named, "sim.plant.type": named, "experiment.recordings": ["<evil>.csv"]}
    )
    assert count >= HEADING + 4 and {f"{NAME}.position", f"{NAME}.effort"} <= set(words)
    assert "&lt;evil&gt;.csv" in folder.report.read_text()


def test_the_replays_data(tmp_path, monkeypatch):
    monkeypatch.setattr("rl_control.report.grid_page._clip", lambda *_: {"title": NAME, "states": [0, 1]})
    folder = copied("format_1_model_free/grid", tmp_path / "run")
    assert drawn(folder)[0] > HEADING
    assert (
        json.loads(re.search(r"const scene = (.*), colours =", folder.report.read_text())[1])["clips"][0]["title"]
        == NAME
    )


def test_a_mission(tmp_path):
    folder = copied("format_1_mission", tmp_path / "run", events=[{"time": 0.0, "kind": "fault", "text": NAME}])
    forget(folder, ".x")
    count, words = drawn(folder, {"plant.type": f"{__name__}:NamedUnicycle", "task.states": [f"{NAME} x", "y"]})
    assert count > HEADING and {f"{NAME} x", f"{NAME} speed"} <= set(words)


def test_a_fit(tmp_path):
    folder = copied("format_1_fit", tmp_path / "run")
    forget(folder, ".cart.")
    renamed = json.loads(json.dumps(folder.summary()).replace('"cart.', json.dumps(NAME)[:-1] + "."))
    folder.update_summary(**renamed | {"constants": {NAME: {"value": 1, "interval": [0, 2], "unit": NAME}}})
    count, words = drawn(folder, {"plant.type": f"{__name__}:NamedCartPole"})
    assert count >= HEADING + 4 and words.count(f"{NAME}.position") == 2


def test_an_environment(tmp_path):
    folder = copied("format_1_model_free/environment", tmp_path / "run", env=NAME, changes=CHANGES)
    assert drawn(folder, {"env.id": NAME})[0] >= HEADING + 4


def test_a_study(tmp_path):
    folder = copied("format_1_model_free/study", tmp_path / "run", environments=[NAME], space={NAME: NAME})
    summary, choice = folder.summary(), NAME[-12:]
    trials = [row | {"settings": {NAME: choice}, "reason": NAME} for row in summary["trials"]]
    request = summary["request"] | {"entries": {NAME: {"choices": [choice]}}}
    folder.update_summary(trials=trials, best=trials[0], request=request)
    count, words = drawn(folder)
    assert count == HEADING + 3 + len(trials) and {NAME, choice} <= set(words)


def test_many_seeds(tmp_path):
    stored = RunFolder(STORED / "format_1")
    folder = RunFolder.create(tmp_path / "many", stored.scenario(), BATCH, seeds=[0], runs=[])
    folder.update_summary(scenario=NAME)
    copied("format_1", run_of(folder, 0).path, status="unsolved")
    assert drawn(folder)[0] == HEADING


@pytest.mark.filterwarnings("error")
def test_a_figure_stays_valid_and_silent_whatever_characters_a_name_has():
    figure, (axes,) = grid_of(1, 1)
    axes.set_ylabel("台車\x1b")
    assert "台車\ufffd" in ElementTree.fromstring(svg(figure)).itertext()
