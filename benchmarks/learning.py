"""Experience until a good policy, over seeds; and what the horizon, the step and the cost width change."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import rl_control
from benchmarks.common import FIRST_SEED, command, read, trained
from rl_control.experiment.run_folder import RunFolder

SEEDS = range(FIRST_SEED, FIRST_SEED + 10)
PLANTS = {"cartpole": (), "0.8 kg cart, 0.3 kg pole": ("sim.plant.cart_mass=0.8", "sim.plant.pole_mass=0.3")}
VARIANTS = (
    "task.horizon=3",
    "task.horizon=2",
    "task.horizon=5",
    "task.dt=0.1",
    "task.dt=0.025",
    "task.cost_width=0.1",
    "task.cost_width=1",
)


def attempt(seed: int, *settings: str) -> dict:
    folder = trained("cartpole", seed, *settings)
    command("evaluate", folder)
    return read(folder / "summary.json") | read(folder / "evaluation.json") | {"folder": folder}


def main() -> None:
    with ThreadPoolExecutor(2) as pool:
        for name, settings in PLANTS.items():
            results = list(pool.map(lambda seed, settings=settings: attempt(seed, *settings), SEEDS))
            experience = np.array([result["experience_s"] if result["good"] else np.inf for result in results])
            print(
                f"{name}: experience {sorted(experience.tolist())} s, median {np.median(experience):g} s; "
                f"good by 17.5 s: {(experience <= 17.5).sum()}; solved: {sum(row['solved'] for row in results)}; "
                f"fewest successes of 50: {min(row['successes'] for row in results)}; "
                f"median compute {np.median([row['compute_s'] for row in results]):.1f} s"
            )
        for variant, result in zip(VARIANTS, pool.map(lambda text: attempt(FIRST_SEED, text), VARIANTS), strict=True):
            folder = RunFolder(result["folder"])
            last, dt = folder.trials()[-1].episode, rl_control.load_policy(folder.policy).dt
            upright = dt * np.flatnonzero(np.cos(last.states[:, 1]) > -0.985).max()
            print(
                f"{variant}: {result['successes']} of 50 from {result['experience_s']:g} s; its last test has "
                f"{last.steps} steps, is upright after {upright:.2f} s, "
                f"reaches {np.abs(last.states[:, 0]).max():.2f} m, "
                f"and uses {np.square(last.inputs).sum() * dt:.0f} N^2 s"
            )


if __name__ == "__main__":
    main()
