"""The whole experiment in one process, with no ROS."""

import time
from collections.abc import Callable

from rl_control.control.loading import policy_from
from rl_control.core.artifacts import Artifact
from rl_control.experiment.lockstep import World, require_progress, run_trial
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.supervision import Supervision
from rl_control.experiment.updates import ModelStage, PolicyStage


def train(folder: RunFolder, say: Callable[[str], object] = print) -> None:
    """Run the experiment in `folder` to its end, from wherever it stands."""
    supervision = Supervision(folder, say)
    scenario = supervision.scenario
    world, models, policies = World(scenario), ModelStage(scenario), PolicyStage(scenario, scenario.task.dt)
    policies.last = supervision.policy.data if supervision.policy else b""
    if scenario.needs_model:
        models.prepare()
    policies.prepare()
    while True:
        if supervision.awaiting_policy:
            episodes, model = supervision.episodes[: supervision.wanted], b""
            if episodes and scenario.needs_model:
                update = models.update(episodes, scenario)
                supervision.accept_model(update)
                model = update.data
            supervision.accept_policy(policies.update(episodes, model, scenario))
        trial = supervision.next_trial()
        if trial is None:
            return supervision.conclude()
        assert supervision.policy
        started, first = time.process_time(), world.begin("trial", trial.index)
        runner, log, _ = run_trial(
            scenario, world, first, trial, policy_from(Artifact.from_bytes(supervision.policy.data))
        )
        require_progress(runner.steps)
        episode = log.episode(first.stamp, runner.steps, scenario.task.dt, scenario.plant.channels, scenario.estimator)
        if not scenario.needs_model:  # a model-free learner is charged for its whole loop
            supervision.summary["compute_s"] += time.process_time() - started
        supervision.spend(episode.steps * scenario.task.dt)
        supervision.record(trial, runner.outcome, episode)
