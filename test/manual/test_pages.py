import re
import runpy

import pytest

from rl_control.experiment import scenario
from rl_control.models.pinn.settings import PinnSettings
from rl_control.models.pinn.tracing import Trace
from rl_control.ros import graph


def test_the_settings_page_is_current(root):
    generated = runpy.run_path(root / "docs" / "generate_settings.py")["page"]()
    assert (root / "docs" / "settings.md").read_text(encoding="utf-8") == generated


@pytest.mark.parametrize("name", ["cartpole", "quadrotor_damage"])
def test_every_topic_is_documented(root, name):
    page = (root / "docs" / "nodes.md").read_text(encoding="utf-8")
    assert [topic for topic in graph.topics(scenario.load(name), "lockstep") if f"`{topic}`" not in page] == []


def test_the_yaml_in_the_docs_is_valid(root, tmp_path):
    pages = "".join(path.read_text(encoding="utf-8") for path in (root / "docs").glob("*.md"))
    examples = re.findall(r"```yaml\n(.*?)```", pages, re.DOTALL)
    assert len(examples) >= 2
    for example in examples:
        (tmp_path / "example.yaml").write_text(example)
        assert scenario.load(tmp_path / "example.yaml").values() != scenario.build("", {}).values()


def run_example(root, page):
    (example,) = re.findall(r"```python\n(.*?)```", (root / "docs" / page).read_text("utf-8"), re.DOTALL)
    names = {"__name__": "example"}
    exec(example.replace("RUN", str(root / "test" / "experiment" / "format_1")), names)
    return names


def test_the_python_example_runs(root):
    assert run_example(root, "commands.md")["states"].shape == (3, 4)


def test_the_example_of_an_inclusion_learns_its_gain(root):
    names = run_example(root, "interval_mpc.md")
    assert names["gain"].contains(2.0) and names["gain"].width < 0.1
    assert names["tube"].lo.shape == (10, 2)


def test_the_example_of_a_structure_has_its_terms_and_constraints(root, cartpole):
    trace = Trace(run_example(root, "models.md")["Sprung"](cartpole.plant, PinnSettings()))
    assert "slope" in trace.constants and "cable" in trace.blocks
    assert set(trace.relations().names) == {"dissipation", "restores", "slack"}
