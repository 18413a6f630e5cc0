from rl_control.tuning.objectives import OBJECTIVES, Outcome
from rl_control.tuning.ranking import Trial, standings

DIVERGED = Outcome(reason="not finite")


def solved(value):
    return Outcome(value, True)


def order(objective, **runs):
    """The trials' names, best first."""
    found = standings([Trial(0, {}, 0.0, rows) for rows in runs.values()], OBJECTIVES[objective])
    assert len({standing.percentile for standing in found}) == len(found)
    return [name for _, name in sorted(zip([-standing.percentile for standing in found], runs, strict=True))]


def test_solved_beats_unsolved_however_cheap_and_unsolved_beats_diverged():
    assert order(
        "compute",
        diverged=[[DIVERGED]],
        far=[[Outcome(0.1, False, shortfall=0.9)]],
        near=[[Outcome(5.0, False, shortfall=0.2)]],
        slow=[[solved(900.0)]],
        quick=[[solved(9.0)]],
    ) == ["quick", "slow", "near", "far", "diverged"]


def test_one_bad_seed_or_environment_is_not_averaged_away():
    steady, lucky = [solved(20.0), solved(22.0)], [solved(1.0), Outcome(2.0, False)]
    assert order("experience", lucky=[lucky], steady=[steady]) == ["steady", "lucky"]
    assert order("experience", lucky=[[run] for run in lucky], steady=[[run] for run in steady]) == ["steady", "lucky"]


def test_a_divergence_ranks_below_any_negative_return():
    assert order("return", a=[[DIVERGED]], b=[[Outcome(-1e9)]], c=[[Outcome(-5.0)]]) == ["c", "b", "a"]


def test_no_environment_outweighs_the_others_by_its_scale():
    def runs(*values):
        return [[Outcome(value)] for value in values]

    trials = {"narrow": runs(9000, -500, 0.1), "broad": runs(400, -90, 0.9), "middling": runs(300, -200, 0.5)}
    found = standings([Trial(0, {}, 0.0, rows) for rows in trials.values()], OBJECTIVES["return"])
    assert max(found, key=lambda standing: standing.percentile).values == [400, -90, 0.9]
