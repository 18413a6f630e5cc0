"""What `timing` times: each feature at a scale of 1 or 10, on inputs that nothing was tuned to."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import rl_control
from benchmarks.common import FIRST_SEED, explored, scratch
from benchmarks.gridworld import scattered
from benchmarks.reading import write_mcap
from rl_control.core.errors import InputError
from rl_control.experiment import fitting, parameter_file, procedures, recorded, scenario
from rl_control.experiment.checks import check_plant, examine
from rl_control.experiment.run_folder import RunFolder
from rl_control.report.page import write_report
from rl_control.tuning.study import tune

Values = dict[str, Any]
SEED = {"experiment.seed": 4 * FIRST_SEED}
RIG = {"plant.pole_length": 0.7, "plant.force_limit": 12.0}
RIG |= {"sim.plant.pole_length": 0.7, "sim.plant.cart_mass": 0.8, "sim.plant.pole_mass": 0.3}
UNTESTED = {"experiment.test_every": 0}


@dataclass(frozen=True)
class Ways:
    """One piece of work: as a call, and as arguments of `rl-control`. With `ros`, `run` can stand in for `train`."""

    call: Callable[[], object] | None
    arguments: tuple[Any, ...] = ()
    ros: bool = False


def saved(name: str, changes: Values) -> Path:
    (path := scratch() / f"{name}.yaml").write_bytes(parameter_file.dump(scenario.values_of(name, SEED | changes)[1]))
    return path


def train(source: Path) -> RunFolder:
    chosen = scenario.load(source)
    procedures.train(folder := procedures.begin(scratch(), chosen, "train", len), chosen, len)
    return folder


def training(name: str, changes: Values) -> Ways:
    source = saved(name, changes)
    return Ways(partial(train, source), ("train", source), isinstance(scenario.load(source), scenario.AnyScenario))


def one_update(name: str, changes: Values, scale: int) -> Ways:
    budget = {"learner.exploration_time": 3.0 * scale, "experiment.max_experience": 3.0 * scale + 0.05}
    return training(name, RIG | budget | changes | {"experiment.confirmations": 1})


def on_gymnasium(learner: str, env: str, scale: int) -> Ways:
    steps = {"experiment.max_steps": 5000 * scale}
    return training("acrobot_ppo", {"env.id": env, "learner.type": learner} | UNTESTED | steps)


def flight(scale: int) -> Values:
    return {"plant.mass": 0.9, "sim.fault.time": 0.5, "sim.fault.rotor": 2, "task.duration": 2.0 * scale}


@cache
def recording(seconds: int) -> Path:
    rig = scenario.load("cartpole", SEED | RIG)
    ((episode, _),) = explored(rig, 1, round(seconds / rig.task.dt), strength=0.3)
    table = np.column_stack([rig.task.dt * np.arange(episode.steps), episode.states[:-1], episode.inputs])
    names = ",".join(["time", *rig.plant.space.states, *rig.plant.space.inputs])
    np.savetxt(path := scratch() / "rig.csv", table, delimiter=",", header=names, comments="")
    return path


def fit(data: Path, changes: Values) -> Ways:
    source = saved("cartpole", RIG | changes)

    def call() -> None:
        chosen = scenario.load_for_fitting(source)
        episodes = recorded.episodes_in([data], chosen, len)
        fitting.fit(RunFolder.create(scratch(), chosen, "fit"), chosen, episodes, [], 10, len)

    return Ways(call, ("fit", source, data))


def bag(minutes: int) -> Path:
    write_mcap(path := scratch() / "rig.mcap", minutes)
    return path


@cache
def learned() -> RunFolder:
    return train(saved("cartpole", RIG))


def evaluating(starts: int) -> Ways:
    folder = learned()
    return Ways(
        partial(procedures.evaluate, folder, folder.scenario(), starts), ("evaluate", folder.path, f"--starts={starts}")
    )


def reporting(folder: RunFolder) -> Ways:
    return Ways(partial(write_report, folder, folder.report), ("report", folder.path))


def tuning(trials: int) -> Ways:
    study = UNTESTED | {"env.id": "MountainCar-v0", "experiment.max_steps": 1000, "tune.trials": trials}
    source = saved("gym_cartpole_dqn", study | {"tune.space.learner.discount": {"low": 0.9, "high": 0.999}})
    return Ways(lambda: tune(source, out=scratch(), say=len), ("tune", source))


def checking(scale: int, mistake: Values) -> Ways:
    """The large file states every setting."""
    source = saved("cartpole", (RIG if scale == 1 else scenario.load("cartpole", RIG).values()) | mistake)

    def call() -> None:
        try:
            check_plant(chosen := scenario.load(source), simulated=True)
            examine(chosen)
        except InputError:
            if not mistake:
                raise

    return Ways(call, ("check", source))


def acting(steps: int) -> Ways:
    path, settings = learned().policy, RIG | {"task.horizon": 50.0}

    def call() -> None:
        policy, env = rl_control.load_policy(path), gymnasium.make("rl_control/CartPoleSwingUp-v0", settings=settings)
        for seed in range(steps // 1000):
            policy.reset()
            state = env.reset(seed=seed)[0]
            for _ in range(1000):
                state = env.step(policy.act(state) / RIG["plant.force_limit"])[0]

    return Ways(call)


def predicting(steps: int) -> Ways:
    path, inputs = learned().model, np.sin(np.arange(steps))[:, None]
    return Ways(lambda: rl_control.load_model(path).rollout(np.zeros(4), inputs))


def balancing(scale: int) -> Values:
    return RIG | {"experiment.max_experience": 5.0 * scale}


CASES: dict[str, tuple[str, Callable[[int], Ways]]] = {
    "`--help`": ("", lambda _: Ways(None, ("--help",))),
    "`list`": ("", lambda _: Ways(None, ("list",))),
    "Refuse a scenario": ("20 settings", lambda scale: checking(scale, {"task.horizn": 2})),
    "`check`": ("20 settings", lambda scale: checking(scale, {})),
    "PILCO, until solved": ("60 steps a trial", lambda scale: training("cartpole", RIG | {"task.dt": 0.05 / scale})),
    "PILCO, one update from a recording": (
        "30 s",
        lambda scale: training(
            "cartpole",
            RIG | {"experiment.recordings": [str(recording(30 * scale))], "experiment.max_experience": 0.05},
        ),
    ),
    "Physics prior, one update": ("3 s of trials", partial(one_update, "cartpole_physics", {})),
    "Moments, one update": ("3 s of trials", partial(one_update, "cartpole", {"learner.propagation": "moments"})),
    "Interval MPC": ("2 s of flight", lambda scale: training("quadrotor_damage", flight(scale))),
    "DQN on a plant": ("5 s of trials", lambda scale: training("cartpole_dqn", balancing(scale))),
    "DQN on Gymnasium": ("5,000 steps", partial(on_gymnasium, "dqn", "MountainCar-v0")),
    "PPO on Gymnasium": ("5,000 steps", partial(on_gymnasium, "ppo", "MountainCar-v0")),
    "REINFORCE on Gymnasium": ("5,000 steps", partial(on_gymnasium, "reinforce", "MountainCar-v0")),
    "DDPG on Gymnasium": ("5,000 steps", partial(on_gymnasium, "ddpg", "MountainCarContinuous-v0")),
    "GridWorld, three methods": (
        "100 cells",
        lambda scale: training("gridworld", {"grid.map": list(scattered(round(10 * scale**0.5), 0.03).grid.map)}),
    ),
    "`train --seeds`": (
        "2 seeds of PPO",
        lambda scale: Ways(None, (*on_gymnasium("ppo", "MountainCar-v0", 1).arguments, f"--seeds={2 * scale}")),
    ),
    "`fit`, physics, from CSV": ("30 s", lambda scale: fit(recording(30 * scale), {})),
    "`fit`, a GP, from a bag": ("1 minute at 1 kHz", lambda scale: fit(bag(scale), {"model.mean": "zero"})),
    "`tune`": ("4 trials", lambda scale: tuning(4 * scale)),
    "`evaluate`": ("10 starts", lambda scale: evaluating(10 * scale)),
    "`report`": ("2 s of flight", lambda scale: reporting(train(saved("quadrotor_damage", flight(scale))))),
    "A saved policy, in the Gymnasium environment": ("1,000 steps", lambda scale: acting(1000 * scale)),
    "A saved model's `rollout`": ("1,000 steps", lambda scale: predicting(1000 * scale)),
}
