"""DQN, PPO and DDPG beside Stable-Baselines3, on ten seeds. Arguments choose the cases, by any part of their names."""

import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import gymnasium
import numpy as np
import torch
from threadpoolctl import threadpool_info, threadpool_limits

import rl_control
from benchmarks import zoo
from benchmarks.common import FIRST_SEED, scratch
from rl_control.experiment import procedures, scenario
from rl_control.experiment.run_folder import RunFolder

SEEDS = range(FIRST_SEED, FIRST_SEED + 10)


def ours(values: dict[str, Any], seed: int) -> dict[str, Any]:
    """The summary, and the saved policy's mean return over 100 episodes that the run never saw."""
    chosen = scenario.build("bench", values | {"experiment.seed": seed})
    folder = RunFolder.create(scratch(), chosen, "train")
    procedures.train(folder, chosen, lambda _: None)
    summary = folder.summary()
    if summary["solved"]:
        env, policy = gymnasium.make(values["env.id"]), rl_control.load_policy(folder.policy)
        summary["fresh"] = np.mean([zoo.play(env, policy.act, 100 * seed + index).total for index in range(100)])
    shutil.rmtree(folder.path)
    return summary


def pace(recipe: zoo.Recipe, seed: int) -> tuple[zoo.Outcome, float, float]:
    """Their run, its steps a second, and ours for as many steps with the same settings."""
    theirs = zoo.run(recipe, model := zoo.make(recipe, seed), seed)
    untested = {"env.id": recipe.env, "experiment.test_every": 0, "experiment.max_steps": theirs.learning_steps}
    alike = ours(zoo.as_ours(recipe, model) | untested, seed)
    return theirs, theirs.learning_steps / theirs.learning_seconds, alike["env_steps"] / alike["compute_s"]


def compare(name: str, seed: int) -> dict[str, float]:
    recipe = zoo.RECIPES[name]
    task = {"env.id": recipe.env, "env.threshold": recipe.threshold, "learner.type": recipe.algorithm}
    torch.set_num_threads(1)
    with threadpool_limits(1):
        (theirs, *wide), own = pace(recipe, seed), ours(task, seed)
        _, *narrow = pace(zoo.sized_as(recipe, scenario.build("", task).learner), seed)
    return {
        "their runs solved": theirs.solved,
        "our runs solved": own.get("fresh", -np.inf) >= recipe.threshold,
        "our fresh return": own.get("fresh", np.nan),
        "their training steps": theirs.steps,
        "our steps, with failed tests": own["env_steps"],
        "their CPU s": theirs.seconds,
        "our CPU s": own["compute_s"] - own["testing_s"],
        "our CPU s, with all tests": own["compute_s"],
        **{
            f"{who} steps/s at {sizes} sizes": speed
            for sizes, speeds in (("the Zoo's", wide), ("our", narrow))
            for who, speed in zip(("their", "our"), speeds, strict=True)
        },
    }


def main() -> None:
    kernels = {
        f"{pool['internal_api']} {pool.get('architecture', '')}"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    print(f"BLAS kernels of NumPy and SciPy: {', '.join(sorted(kernels))}", flush=True)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for name in [name for name in zoo.RECIPES if any(part in name for part in sys.argv[1:] or [""])]:
            rows = list(pool.map(partial(compare, name), SEEDS))
            columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
            print(name)
            for key, values in columns.items():
                spread = (
                    f"{np.median(values):.4g} ({values.min():.4g} to {values.max():.4g})"
                    if values.dtype != bool
                    else values.sum()
                )
                print(f"  {key}: {spread}")
            median = {key: np.median(values.astype(float)) for key, values in columns.items()}
            for pace_at in ("steps/s at the Zoo's sizes", "steps/s at our sizes"):
                print(f"  {pace_at}: {median[f'our {pace_at}'] / median[f'their {pace_at}']:.1f}x")
            print(f"  CPU time to the threshold: {median['their CPU s'] / median['our CPU s']:.1f}x less", flush=True)


if __name__ == "__main__":
    main()
