import numpy as np
import pytest
import safetensors.numpy

import rl_control
from rl_control.core import artifacts
from rl_control.core.artifacts import Artifact
from rl_control.core.errors import InputError

SAMPLE = Artifact("policy/sample", {"dt": 0.05}, {"gains": np.arange(6.0).reshape(2, 3).T})


def test_round_trip_keeps_values_and_bytes():
    copy = Artifact.from_bytes(SAMPLE.to_bytes())
    assert (copy.kind, copy.manifest) == (SAMPLE.kind, SAMPLE.manifest)
    np.testing.assert_array_equal(copy.arrays["gains"], SAMPLE.arrays["gains"])
    assert copy.to_bytes() == SAMPLE.to_bytes()


def test_every_truncation_and_flipped_bit_is_refused():
    data = SAMPLE.to_bytes()
    damaged = [data[:length] for length in range(len(data))]
    damaged += [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data))]
    for sample in damaged:
        with pytest.raises(InputError):
            Artifact.from_bytes(sample)


def test_a_newer_format_asks_for_an_upgrade(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(artifacts, "FORMAT_VERSION", 99)
        data = SAMPLE.to_bytes()
    with pytest.raises(InputError, match=r"format 99.*upgrade"):
        Artifact.from_bytes(data)


def test_other_files_are_refused_by_name(tmp_path, trained):
    safetensors.numpy.save_file({"weight": np.ones(2)}, tmp_path / "foreign.safetensors")
    with pytest.raises(InputError, match=r"foreign\.safetensors.*not written by rl_control"):
        rl_control.load_policy(tmp_path / "foreign.safetensors")
    with pytest.raises(InputError, match="holds a model/harmonic_gp"):
        rl_control.load_policy(trained.model)
    with pytest.raises(InputError, match="No such file"):
        rl_control.load_model(tmp_path / "absent")
