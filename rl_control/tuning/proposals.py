"""Choosing the next point: by a Gaussian process, at random or on a grid."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import optuna
from optuna.trial import TrialState, create_trial

from rl_control.core.seeds import stream
from rl_control.tuning.distributions import distributions
from rl_control.tuning.objectives import OBJECTIVES
from rl_control.tuning.plan import Plan
from rl_control.tuning.ranking import Trial, standings
from rl_control.tuning.space import Point, settings_at

_MOST_DRAWS = 20_000  # in search of a point that is new


class Proposer:
    """A point depends on the seed, its trial's number and the trials so far, and not on which process asks."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._distributions = plan, distributions(plan.space)
        self._levels = {key: dimension.levels(plan.settings.levels) for key, dimension in plan.space.items()}
        self._vertices = self._shuffled_grid()
        self._grid: list[Point] = []
        grid = plan.settings.method == "grid"
        sizes = [len(self._levels[key]) if grid else float(dimension.size) for key, dimension in plan.space.items()]
        self.budget = int(min(plan.settings.trials, math.prod(sizes)))
        """Trials to make: no more than the space has points."""

    def propose(self, number: int, trials: Sequence[Trial]) -> Point:
        """`trials` are those that are scored or under way."""
        settings, space = self._plan.settings, self._plan.space
        if settings.method == "grid":
            self._grid += islice(self._vertices, max(0, number + 1 - len(self._grid)))
            return self._grid[number]
        seed = int(stream(self._plan.seed, "proposals", number).integers(2**32))
        chance = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
        informed = settings.method == "bayes" and sum(bool(trial.runs) for trial in trials) >= settings.random_trials
        study = self._modelled(trials, seed) if informed else chance
        tried = [settings_at(space, trial.point) for trial in trials]
        for _ in range(_MOST_DRAWS):
            point, study = study.ask(self._distributions).params, chance
            if settings_at(space, point) not in tried:  # the same seeds would only give the same result again
                break
        return point

    def _modelled(self, trials: Sequence[Trial], seed: int) -> optuna.Study:
        """The GP sees percentiles, so that neither a divergence nor a windfall flattens all the rest."""
        sampler = optuna.samplers.GPSampler(seed=seed, n_startup_trials=0)
        study = optuna.create_study(sampler=sampler, direction="maximize")
        scored = [trial for trial in trials if trial.runs]
        for trial, standing in zip(scored, standings(scored, OBJECTIVES[self._plan.objective]), strict=True):
            value = standing.percentile
            study.add_trial(create_trial(params=trial.point, distributions=self._distributions, value=value))
        study.add_trials(
            create_trial(params=trial.point, distributions=self._distributions, state=TrialState.RUNNING)
            for trial in trials
            if not trial.runs
        )
        return study

    def _shuffled_grid(self) -> Iterator[Point]:
        """Drawn one at a time: Optuna's GridSampler lists the whole grid first, and repeats points among workers."""
        rng = stream(self._plan.seed, "grid")
        seen: set[tuple[int, ...]] = set()
        sizes = [len(levels) for levels in self._levels.values()]
        while len(seen) < math.prod(sizes):
            if (indices := tuple(rng.integers(sizes).tolist())) not in seen:
                seen.add(indices)
                yield {key: levels[index] for (key, levels), index in zip(self._levels.items(), indices, strict=True)}
