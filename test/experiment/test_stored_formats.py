"""What a released version stored must open in every later one. Never regenerate these files."""

from pathlib import Path

import numpy as np

import rl_control
from rl_control.experiment.evaluation import evaluate
from rl_control.experiment.run_folder import RunFolder
from rl_control.report.page import write_report


def test_a_run_folder_of_format_1_opens_whole(tmp_path):
    folder = RunFolder(Path(__file__).with_name("format_1"))
    records = folder.trials()
    assert len(records) == len(folder.summary()["trials"])
    assert evaluate(folder.scenario(), rl_control.load_policy(folder.policy), starts=5).good
    episode = records[-1].episode
    predicted = rl_control.load_model(folder.model).rollout(episode.states[0], episode.inputs[:10])
    np.testing.assert_allclose(predicted[:, :2], episode.states[1:11, :2], atol=0.05)
    write_report(folder, tmp_path / "report.html")
    assert "solved" in (tmp_path / "report.html").read_text()
