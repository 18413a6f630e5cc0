"""Whatever a scenario says, it gives valid settings that survive being saved, or an InputError."""

from contextlib import suppress
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rl_control.core.errors import InputError
from rl_control.experiment import parameter_file, scenario

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=200)
KINDS = "cartpole_rig", "cartpole_dqn", "quadrotor_mavros", "unicycle", "pendulum_ddpg", "gridworld", "crazyflie"
# No colon, since a `type` with one names a module to import.
NAMES = st.text(st.characters(codec="utf-8", exclude_characters=":\0\ufffd"), max_size=12)
EXTREMES = st.sampled_from([0, -1, 1e-320, 1e9, 1e308, -1e308, 10**30, "", "1", "nan"])
SCALARS = st.one_of(EXTREMES, st.floats(), st.integers(-3, 3000), st.booleans(), st.none(), NAMES)
TYPOS = [*"\t\n\r :,-#&*!|>'\"%@`[]{}?\\\xa0\x85\ufeff\0.0e", "<<: ", "*a", "&a ", "---\n", "!!int ", ""]


@cache
def values_of(name):
    return load(name).values()


def load(source):
    return scenario.load_for_fitting(source) if "crazyflie" in str(source) else scenario.load(source)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("scenarios")


@SEEDED
@given(st.sampled_from(KINDS), st.data())
@pytest.mark.filterwarnings("error")
def test_any_value_of_any_setting_is_refused_or_kept(name, data):
    key = data.draw(st.sampled_from(list(values_of(name))))
    old = values_of(name)[key]
    like = st.lists(SCALARS, min_size=len(old), max_size=len(old)) if isinstance(old, tuple) else SCALARS
    values = values_of(name) | {key: data.draw(like | SCALARS | st.lists(SCALARS, max_size=4))}
    build = scenario.Identification.build if name == "crazyflie" else scenario.build
    try:
        built = build(name, values)
    except InputError as error:
        assert len(str(error)) < 1000
    else:
        assert build(name, built.values()).values() == built.values()


@SEEDED
@given(st.one_of(st.floats(allow_nan=False), st.integers(), st.booleans(), NAMES, st.lists(NAMES | st.integers())))
def test_what_is_written_is_read_back(folder, value):
    (folder / "one.yaml").write_bytes(parameter_file.dump({"group.key": value}))
    (read,) = parameter_file.read(folder / "one.yaml").items()
    assert read == ("group.key", value) and type(read[1]) is type(value)


@SEEDED
@given(
    st.sampled_from(KINDS),
    st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 3), st.sampled_from(TYPOS)), min_size=1, max_size=3),
)
@pytest.mark.filterwarnings("error")
def test_a_mistyped_file_loads_or_is_refused(folder, name, typos):
    lines = scenario.locate(name).read_text().splitlines()
    text = "\n".join(line.partition(" # ")[0].rstrip() for line in lines if not line.startswith("#"))
    for place, length, typo in typos:
        text = text[: place % len(text)] + typo + text[place % len(text) + length :]
    (folder / f"{name}.yaml").write_text(text, encoding="utf-8")
    with suppress(InputError):
        assert load(folder / f"{name}.yaml").outline()


@SEEDED
@given(st.lists(st.sampled_from(TYPOS) | st.text(max_size=3), max_size=8))
@pytest.mark.filterwarnings("error")
def test_any_option_gives_settings_under_its_key_or_is_refused(parts):
    with suppress(InputError):
        assert all(key.startswith("task") for key in parameter_file.assignment("task=" + "".join(parts)))
