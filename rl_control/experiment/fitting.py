"""Learning a model from recordings, scoring it, and keeping the results in a run folder."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.episode import Episode
from rl_control.core.errors import InputError, RunError
from rl_control.core.files import write_atomically
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import Fittable
from rl_control.models import scoring, windows
from rl_control.models.pinn.fitter import PinnFitter

FEWEST_STEPS = 10


def require_usable(episodes: Sequence[Episode], tests: Sequence[Episode]) -> None:
    if (steps := sum(episode.steps for episode in episodes)) < FEWEST_STEPS:
        raise InputError(f"the recordings hold only {steps} steps of task.dt, and a fit needs {FEWEST_STEPS}")
    if not any(np.ptp(episode.states, axis=0).max() > 1e-9 for episode in episodes):
        raise InputError("nothing moves in the recordings, so there is nothing to fit")
    if tests and np.isin(_fingerprints(tests), _fingerprints(episodes)).sum() > FEWEST_STEPS:
        raise InputError("--test shares samples with the recordings to be fitted, so it would not be held out")


def _fingerprints(episodes: Sequence[Episode]) -> Array:
    """One number for each step in which the plant moves, from its states and its input."""
    steps = np.vstack([np.hstack([one.states[:-1], np.diff(one.states, axis=0), one.inputs]) for one in episodes])
    size = episodes[0].states.shape[1]
    moving = steps[(steps[:, size : 2 * size] != 0).mean(axis=1) > 0.5]  # an encoder's flicker at rest repeats itself
    return np.unique((moving * np.random.default_rng(0).uniform(1, 2, steps.shape[1])).sum(axis=1))


def fit(
    folder: RunFolder,
    scenario: Fittable,
    episodes: Sequence[Episode],
    tests: Sequence[Episode],
    steps: int,
    say: Callable[[str], object],
) -> None:
    """Predictions of `steps` are scored on `tests`, which play no part in the fit; or else on what was fitted."""
    fitter, total = scenario.make_fitter(), sum(episode.steps for episode in episodes)
    seconds = round(total * scenario.task.dt, 9)
    folder.update_summary(experience_s=seconds, interaction_s=seconds, env_steps=total)
    say(f"fitting {seconds:.2f} s of recordings")
    fitter.prepare()
    started = time.process_time()
    try:
        model = fitter.fit(episodes, scenario.model)
    except (ArithmeticError, ValueError, RuntimeError) as error:
        raise RunError(f"the fit failed: {error}") from None
    if not isinstance(fitter, PinnFitter):  # which has calibrated its bands on blocks that it held back
        model.widen(np.maximum(1, scoring.calibration(model, windows.whole(episodes), steps)))
    write_atomically(folder.model, model.to_artifact().to_bytes())
    folder.update_summary(compute_s=time.process_time() - started, **model.findings)

    errors, shown = (
        scoring.score(model, tests or episodes, steps) | {"held_out": bool(tests)},
        folder.track("predictions"),
    )
    for row in scoring.examples(model, tests or episodes, steps):
        shown.add(row)
    shown.save()
    where = "held-out recordings" if tests else "the fitted recordings, since none was held out with --test"
    folder.update_summary(errors=errors, status="fitted", reason=f"scored on {where}")
    say(_described(model.findings, errors, model.space.units))


def _described(findings: dict[str, Any], errors: dict[str, Any], units: Sequence[str]) -> str:
    lines = [
        f"  {name:22} {found['value']:.4g} +- {found['deviation']:.2g} {found['unit']}".rstrip()
        for name, found in findings.get("constants", {}).items()
    ]
    lines += [
        f"  {name} is violated by {violation['mean']:.2g} on average, on fresh points"
        for name, violation in findings.get("violations", {}).items()
    ]
    lines += [f"over {errors['windows']} predictions of {errors['window_s']:g} s:"] + [
        f"  {name:22} RMSE {error:.3g} {unit}; {errors['coverage'][name]:.0%} within the 95% band"
        for (name, error), unit in zip(errors["rmse"].items(), units, strict=True)
    ]
    return "\n".join(lines)
