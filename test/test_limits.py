"""docs/limits.md states the limits that the code enforces."""

import re

import pytest

from rl_control.cli import batch
from rl_control.core import artifacts, stored, yaml_text
from rl_control.experiment import env_scenario, mission, parameter_file, recorded, run_folder, summary
from rl_control.learners.model_free import experience, learner
from rl_control.learners.model_free import settings as model_free
from rl_control.learners.pilco import settings as pilco
from rl_control.learners.pilco.moments import settings as moments
from rl_control.models.inclusion import equations
from rl_control.models.pinn import settings as pinn
from rl_control.models.pinn import tracing
from rl_control.plants import black_box
from rl_control.recordings import bag_files, csv_file, mcap_storage, signals, storage
from rl_control.sim import grid_map
from rl_control.tasks import base as trial_task
from rl_control.tasks import mission as mission_task
from rl_control.tuning import settings as tuning
from rl_control.tuning import space

UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
LIMITS = {
    "A scenario file": [parameter_file.MAX_BYTES],
    "keys and values": [yaml_text.MAX_VALUES],
    "levels of nesting": [parameter_file.MAX_DEPTH],
    "A policy, a model": [artifacts.MAX_BYTES],
    "`summary.json`": [summary.MAX_BYTES],
    "Joints, or inputs": [stored.MOST_JOINTS],
    "map's file": [grid_map.MAX_BYTES],
    "rows, or columns": [grid_map.MAX_SIDE],
    "recording's rows": [signals.MAX_SAMPLES],
    "A CSV file": [csv_file.MAX_BYTES],
    "A line of it": [csv_file.MAX_LINE],
    "A bag, unpacked": [bag_files.MAX_BYTES],
    "A chunk": [mcap_storage.MAX_RECORD],
    f"over {storage.FREELY_UNPACKED >> 20} MiB": [storage.MAX_RATIO],
    "Recorded steps": [recorded.MOST_STEPS],
    "Segments": [recorded.MOST_SEGMENTS],
    "resumed over ROS": [run_folder.LATCHED_TRIALS],
    "Steps in `task.horizon`": [trial_task.MAX_STEPS],
    "black box": [black_box.MAX_JOINTS],
    "`learner.particles`": [pilco.MOST_HELD],
    "`learner.iterations`": [pilco.MOST_WORK],
    "`learner.moments": [moments.MOST_WORK],
    "Unknown constants": [tracing.MOST_WEIGHTS],
    "`model.windows`": [pinn.MOST_HELD],
    "unknown terms": [equations.MOST_STATES, equations.MOST_INPUTS, equations.MOST_TERMS],
    "Steps in `task.duration`": [mission_task.MAX_STEPS],
    "`sim.max_step`": [mission.MOST_SIMULATED],
    "`learner.nodes`": [mission.MOST_WORK],
    "Observed values": [env_scenario.MAX_OBSERVATIONS],
    "Discrete actions": [experience.MAX_ACTIONS],
    "network's weights": [learner.MAX_PARAMETERS],
    "Replay memory": [learner.MAX_MEMORY],
    "network's units": [model_free.MOST_ACTIVATIONS],
    "`epochs`": [model_free.MOST_ROUND_WORK],
    "/ `train_every`": [model_free.MOST_STEP_WORK],
    "Settings searched": [space.MOST_SETTINGS, space.MOST_CHOICES],
    "`bayes`": [tuning.MOST_BAYES_TRIALS],
    "`--seeds`": [batch.MOST_SEEDS],
}


@pytest.mark.parametrize("phrase", LIMITS)
def test_the_page_states_the_limit(root, phrase):
    lines = (root / "docs" / "limits.md").read_text(encoding="utf-8").splitlines()
    (row,) = [line for line in lines if line.startswith("|") and phrase in line]
    figures = re.findall(r"(\d[\d,e]*) ?(\wiB)?", row.split("|")[-2])
    assert [float(number.replace(",", "")) * UNITS[unit] for number, unit in figures] == LIMITS[phrase]
