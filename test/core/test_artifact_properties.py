"""A file with a valid checksum may still hold anything. It is refused as it is opened, or else it works."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import rl_control
from rl_control.core.artifacts import Artifact
from rl_control.core.errors import InputError

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=40)
STORED = Path(__file__).parents[1] / "experiment"
FILES = [
    "format_1/policy",
    "format_1/model",
    "format_1_fit/model",
    "format_1_methods/moments/policy",
    "format_1_methods/particles/policy",
    "format_1_methods/particles/model",
    "format_1_model_free/environment/policy",
    "format_1_model_free/grid/policy",
    "format_1_model_free/plant/policy",
]
FACTS = [None, True, "text", [], {}, 0, -1, 0.5, 7, 1e-300, 1e300, 10**12, float("nan"), float("inf")]


def with_one(value):
    def change(array):
        array = array.astype(array.dtype if isinstance(value, int) else np.result_type(array, np.float32))
        array.flat[array.size // 2 :: max(array.size, 1)] = np.array(value).astype(array.dtype)
        return array

    return change


CHANGES = {
    "absent": None,
    "shorter": lambda array: array[:-1],
    "narrower": lambda array: array[..., :-1],
    "longer": lambda array: np.concatenate([array, array]),
    "wider": lambda array: np.concatenate([array, array], axis=-1),
    "one row": lambda array: array[:1],
    "one column": lambda array: array[..., :1],
    "empty": lambda array: array[:0],
    "flat": np.ravel,
    "deeper": lambda array: array[..., None],
    "transposed": np.transpose,
    "zero": np.zeros_like,
    **{kind: lambda array, kind=kind: array.astype(kind) for kind in ("f2", "f4", "f8", "i8", "u1", "?")},
    **{f"with {value}": with_one(value) for value in (np.nan, np.inf, 1e300, -1, 10**9)},
}


def places(facts, path=()):
    for key, value in facts.items() if isinstance(facts, dict) else enumerate(facts):
        yield (*path, key)
        if isinstance(value, dict | list) and key not in ("constants", "violations", "plant", "proposal"):
            yield from places(value, (*path, key))


def with_fact(artifact, place, value):
    branch = manifest = deepcopy(artifact.manifest)
    for key in place[:-1]:
        branch = branch[key]
    branch[place[-1]] = value
    return Artifact(artifact.kind, manifest, artifact.arrays)


def with_array(artifact, name, change):
    others = dict(artifact.arrays)
    array = others.pop(name)
    with np.errstate(all="ignore"):
        return Artifact(artifact.kind, artifact.manifest, others | ({name: change(array)} if change else {}))


def use(path):
    """Several steps of what the file holds."""
    if path.stem == "model":
        model = rl_control.load_model(path)
        start = np.full(len(model.space.states if hasattr(model, "space") else model.states), 0.1)
        inputs = np.ones((3, len(model.space.inputs if hasattr(model, "space") else model.actuators.rest)))
        return lambda: [model.rollout(start, inputs), *([model.band(start, inputs)] if hasattr(model, "band") else [])]
    policy = rl_control.load_policy(path)
    seen = 0 if policy.kind == "policy/table" or getattr(policy, "first", None) is not None else [0.1] * 4
    seen = getattr(policy, "target", getattr(policy, "first", None) or seen)
    return lambda: [policy.act(seen) for _ in range(3)]


def refused_or_working(artifact, path):
    path.write_bytes(artifact.to_bytes())
    try:
        work = use(path)
    except InputError as error:
        assert str(error).startswith(f"{path}: ") and "\n" not in str(error)
        return False
    with np.errstate(all="ignore"):
        assert np.isfinite(work()[0]).all()
    return True


def stored(name):
    return Artifact.from_bytes((STORED / f"{name}.safetensors").read_bytes())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("artifacts")


@pytest.mark.parametrize("name", FILES)
@SEEDED
@given(st.data())
def test_a_changed_policy_or_model_is_refused_or_works(name, folder, data):
    artifact = stored(name)
    if data.draw(st.booleans()):
        place = data.draw(st.sampled_from(list(places(artifact.manifest))))
        changed = with_fact(artifact, place, data.draw(st.sampled_from(FACTS)))
    else:
        array = data.draw(st.sampled_from(sorted(artifact.arrays)))
        changed = with_array(artifact, array, CHANGES[data.draw(st.sampled_from(list(CHANGES)))])
    refused_or_working(changed, folder / Path(name).name)


@pytest.mark.parametrize("name", FILES)
def test_the_unchanged_files_work(name, folder):
    assert refused_or_working(stored(name), folder / Path(name).name)


@pytest.mark.parametrize(
    ("name", "array", "change", "message"),
    [
        ("format_1/model", "variances", "narrower", r"variances has the shape \(2, 10\), not \(2, 11\)"),
        ("format_1_fit/model", "physics.outer_places", "with 1000000000", "outer_places is not from 0 to 21"),
        ("format_1_methods/particles/policy", "gains", "with nan", "gains is not finite"),
        ("format_1_model_free/grid/policy", "actions", "with -1", "actions is not from 0 to 3"),
        ("format_1_model_free/environment/policy", "parameters", "f8", "parameters has the type float64"),
    ],
)
def test_the_error_names_the_array(name, array, change, message, folder):
    (path := folder / Path(name).name).write_bytes(with_array(stored(name), array, CHANGES[change]).to_bytes())
    with pytest.raises(InputError, match=message):
        use(path)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
ARRAYS = arrays(st.sampled_from(["f8", "f4", "i8", "u1", "?"]), array_shapes(min_side=0, max_side=3))


@SEEDED
@given(st.text(), JSON, st.dictionaries(st.text(max_size=8), ARRAYS, max_size=3))
def test_any_artifact_comes_back_as_it_was(kind, facts, contents):
    data = Artifact(kind, {"facts": facts}, contents).to_bytes()
    copy = Artifact.from_bytes(data)
    assert (copy.kind, copy.manifest, copy.to_bytes()) == (kind, {"facts": facts}, data)
    np.testing.assert_equal(copy.arrays, contents)
