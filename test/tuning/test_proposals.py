import math
from itertools import product

from rl_control.tuning.objectives import Outcome
from rl_control.tuning.plan import Plan
from rl_control.tuning.proposals import Proposer
from rl_control.tuning.ranking import Trial
from rl_control.tuning.request import Request

SPACE = {"learner.blend": (0.0, 1.0), "learner.effort": (1e-4, 1.0), "learner.nodes": (2, 40)}


def proposer(space=SPACE, seed=0, **settings):
    ranges = {f"tune.space.{key}.{end}": span[end == "high"] for key, span in space.items() for end in ("low", "high")}
    overrides = ranges | {f"tune.{key}": value for key, value in settings.items()} | {"experiment.seed": seed}
    return Proposer(Plan(Request.from_file("unicycle", overrides)))


def search(chooser, score=lambda point: Outcome(1.0, True)):
    trials = []
    for number in range(chooser.budget):
        point = chooser.propose(number, trials)
        trials.append(Trial(number, point, 0.0, [[score(point)]]))
    return trials


def points(chooser):
    return [tuple(trial.point.values()) for trial in search(chooser)]


def test_a_grid_of_two_levels_is_the_vertices_in_an_order_that_the_seed_shuffles():
    whole = points(proposer(method="grid", levels=2))
    assert sorted(whole) == list(product(*SPACE.values())) != whole
    assert points(proposer(method="grid", levels=2, trials=5)) == whole[:5]
    assert points(proposer(method="grid", levels=2, seed=1)) != whole
    assert tuple(proposer(method="grid", levels=2).propose(6, []).values()) == whole[6]


def test_a_small_space_is_searched_once_over():
    assert sorted(points(proposer({"learner.nodes": (2, 7)}, method="random"))) == [(n,) for n in range(2, 8)]


def test_the_gp_closes_in_on_an_optimum_beside_divergences_and_outliers():
    def score(point):
        if point["learner.blend"] > 0.75:
            return Outcome(reason="diverged")
        return Outcome(math.exp(40 * math.hypot(point["learner.blend"] - 0.5, point["learner.effort"] - 0.3)), True)

    def misses(method):
        space = {key: SPACE[key] for key in ("learner.blend", "learner.effort")}
        for seed in range(3):
            trials = search(proposer(space, seed, method=method, trials=16, random_trials=8), score)
            values = [trial.runs[0][0].value for trial in trials]
            assert None in values[:8]
            yield from (math.log(value) / 40 if value else 1.0 for value in values[8:])

    bayes, random = (sum(miss < 0.15 for miss in misses(method)) for method in ("bayes", "random"))
    assert bayes >= 8 and random <= 4, (bayes, random)
