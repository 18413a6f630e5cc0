"""`check` on the Furuta example, with one slip of the pen at a time."""

import itertools

import pytest

from rl_control.cli import main

NUMBERS = itertools.count()
SLIPS = [
    ("xp.sin(position[1]) ** 2", "math.sin(position[1]) ** 2", "at slip{n}.py:35; call functions through `xp`"),
    ("- 9.81 * lever", "- 9.81 * lever * (1 if turn > 0 else 1)", "use no `if` on a state"),
    ("self.arm_friction * velocity[0]", "self.arm_fiction * velocity[0]", "arm_fiction"),
    ("- 9.81 * lever", "+ 9.81 * lever", "pole falls away from 0"),
    ("- 9.81 * lever", "- 9.81 * lever * xp.cos(position[1]) + 0.01", "at 0 and at rest"),
    ("- 9.81 * lever", "- 0.1 * position[1]", "changes with a whole turn of pole"),
    ("- 9.81 * lever", "- 9.81 * lever * (2 + xp.cos(position[0]))", "no potential energy"),
    ("- 2 * whirl * turn * swing", "- whirl * turn * swing", "Coriolis terms of arm"),
    ("+ whirl * turn**2", "- whirl * turn**2", "Coriolis terms of pole"),
    ("effort[0] - friction[0]", "effort[0] + 9 * friction[0]", "friction adds energy"),
    ("pole = -friction[1]", "pole = -2 * friction[1]", "`friction` is not what"),
    ("effort[0] - friction[0]", "-effort[0] - friction[0]", "a positive input must speed arm up"),
    ("(coupling, pole)", "(coupling / 2, pole)", "must be symmetric"),
    ("(arm, pole))", "(arm, pole + effort[0] / 9))", "would push other joints too"),
    ("(arm, pole))", "(arm, pole))[:1]", "must give 2 finite values"),
    (", hangs=False", "", "give its Joint hangs=False"),
    ('Input("arm"', 'Input("motor"', "drives 'motor', which is not among the joints"),
    ("self.torque_limit),))", "self.torque_limit)))", "a tuple of one needs its comma"),
    ("    @property\n", "", "it is a property"),
    ('Joint("pole"', 'Joint("arm"', "two joints, or two inputs, named 'arm'"),
    ("), -self.pole_length * xp.cos", "), self.pole_length * xp.cos", "the tip does not rise as pole leaves 0"),
    ("ahead, up = self", "ahead, up = -self", "they disagree on the sign of an angle"),
    ("return (0, 0, 0), hinge", "return (0, 0), hinge", "all (forward, up), or all (forward, up, left)"),
    ('{"arm_inertia"', '{"arm_intertia"', "did you mean 'arm_inertia'"),
    ("def skeleton", "def bones", "must define skeleton"),
    ("lever * self.arm_length * swing**2", "lever * self.arm_length * swing**2 + 0 * xp.isnan(turn)", "isnan"),
]


@pytest.mark.parametrize(("right", "wrong", "message"), SLIPS)
def test_each_is_explained(examples, tmp_path, monkeypatch, capsys, right, wrong, message):
    source, number = examples["furuta"].with_suffix(".py").read_text(), next(NUMBERS)
    assert source.count(right) == 1
    (tmp_path / f"slip{number}.py").write_text(source.replace(right, wrong).replace("\n\n", "\nimport math\n", 1))
    monkeypatch.syspath_prepend(tmp_path)
    assert main(["check", str(examples["furuta"]), f"--set=plant.type=slip{number}:Furuta"]) == 2
    said = capsys.readouterr().err
    assert message.format(n=number) in said and said.count("\n") == 1


@pytest.mark.parametrize("name", ["furuta", "crane", "cartpole_rig", "double_cartpole", "pendubot"])
def test_sound_plants_pass(examples, capsys, name):
    assert main(["check", str(examples.get(name, name))]) == 0
    assert capsys.readouterr().err == ""


def test_the_example_is_under_80_lines(examples):
    files = [path for path in examples["furuta"].parent.iterdir() if path.suffix in (".py", ".toml")]
    assert sum(len(path.read_text().splitlines()) for path in files) < 80
