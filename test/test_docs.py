import re
import runpy

from rl_control.experiment import scenario
from rl_control.ros import graph


def test_the_settings_page_is_current(root):
    generated = runpy.run_path(root / "docs" / "generate_settings.py")["page"]()
    assert (root / "docs" / "settings.md").read_text(encoding="utf-8") == generated


def test_every_topic_is_documented(root, cartpole):
    page = (root / "docs" / "nodes.md").read_text(encoding="utf-8")
    assert [name for name in graph.topics(cartpole, "lockstep") if f"`{name}`" not in page] == []


def test_the_yaml_in_the_docs_is_valid(root, tmp_path):
    pages = "".join(path.read_text(encoding="utf-8") for path in (root / "docs").glob("*.md"))
    examples = re.findall(r"```yaml\n(.*?)```", pages, re.DOTALL)
    assert len(examples) >= 2
    for example in examples:
        (tmp_path / "example.yaml").write_text(example)
        assert scenario.load(tmp_path / "example.yaml").values() != scenario.build("", {}).values()


def test_the_python_example_runs(root):
    (example,) = re.findall(r"```python\n(.*?)```", (root / "docs" / "commands.md").read_text("utf-8"), re.DOTALL)
    names = {}
    exec(example.replace("RUN", str(root / "test" / "experiment" / "format_1")), names)
    assert names["states"].shape == (3, 4)
