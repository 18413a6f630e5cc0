"""Running and scoring a GridWorld scenario."""

import time
from collections.abc import Callable
from typing import Any, get_args

from rl_control.control.table import TablePolicy
from rl_control.core.arrays import Array
from rl_control.core.artifacts import load
from rl_control.core.files import write_atomically
from rl_control.core.seeds import stream
from rl_control.experiment.grid_practice import Practice
from rl_control.experiment.grid_record import MethodRecord
from rl_control.experiment.grid_scenario import GridScenario
from rl_control.experiment.grid_scoring import GridScore, Rollouts, at_start, model_of, near_enough, optimal_values
from rl_control.experiment.run_folder import RunFolder
from rl_control.learners.tabular.planning import Solution, policy_iteration, value_iteration
from rl_control.learners.tabular.settings import Method

_PLANNER_TESTS = 1000  # episodes


def train(folder: RunFolder, scenario: GridScenario, say: Callable[[str], object]) -> None:
    """The chosen method goes first, and its outcome is settled before any other is run."""
    run, chosen = _Run(folder, scenario, say), scenario.learner.type
    for method in [chosen, *(other for other in get_args(Method) if other != chosen and scenario.learner.compare)]:
        if method == "q_learning":
            run.learn()
        else:
            run.plan(method)


def evaluate(folder: RunFolder, scenario: GridScenario, starts: int) -> GridScore:
    """Episodes from fresh seeds. The verdict is on the policy's exact value, so their luck does not sway it."""
    policy = load(folder.policy, {TablePolicy.kind: TablePolicy.from_artifact})
    scenario.check_policy(policy.actions)
    tests, mdp = Rollouts(scenario, policy.actions, stream(scenario.experiment.seed, "evaluation")), model_of(scenario)
    tests.run(starts)
    value = at_start(scenario, mdp.policy_values(policy.actions.ravel()))
    best = at_start(scenario, optimal_values(mdp))
    near = near_enough(scenario, value, best)
    return GridScore(starts, *tests.endings(), float(tests.returns.mean()), value, best, near)


def _outcome(tests: Rollouts, converged: bool, finding: str) -> dict[str, Any]:
    gold = tests.endings()[0]
    reason = f"{finding}, and reached gold in {gold} of {len(tests.returns)} episodes"
    if not converged:
        reason += ": raise learner.steps, or grid.max_moves if episodes run out"
    elif not gold:
        reason += ": gold is too far or too risky; raise learner.discount, grid.gold_reward or grid.max_moves"
    solved = converged and gold > 0
    return {"status": "solved" if solved else "unsolved", "solved": solved, "reason": reason}


class _Run:
    """Keeps the folder up to date as each method ends."""

    def __init__(self, folder: RunFolder, scenario: GridScenario, say: Callable[[str], object]) -> None:
        self._folder, self._scenario, self._say = folder, scenario, say
        self._methods: dict[str, dict[str, Any]] = {}

    def plan(self, method: str) -> None:
        scenario, started = self._scenario, time.process_time()
        mdp = model_of(scenario)
        by_values = method == "value_iteration"
        solution = value_iteration(mdp, scenario.learner.tolerance) if by_values else policy_iteration(mdp)
        seconds, tests = time.process_time() - started, self._tests(method, solution)
        tests.run(_PLANNER_TESTS)
        self._keep(method, solution, seconds, 0, tests, {}, _outcome(tests, True, f"{method} converged"))

    def learn(self) -> None:
        practice, started = Practice(self._scenario), time.process_time()
        self._say(f"q_learning: making {practice.budget:,} moves")
        try:
            practice.run()
        finally:  # after Ctrl-C, what has been learned so far is kept, untested
            seconds, solution = time.process_time() - started, practice.solution()
            curve, tests = self._folder.track("episodes"), self._tests("q_learning", solution)
            for row in practice.curve:
                curve.add(row)
            curve.save()
            if practice.moves:
                self._keep("q_learning", solution, seconds, practice.moves, tests, practice.shown(), {})
        predicted = at_start(self._scenario, solution.values)
        passed = tests.confirm(predicted)
        outcome = _outcome(
            tests, passed, f"q_learning earned {tests.returns.mean():.4g} of a predicted {predicted:.4g}"
        )
        self._keep("q_learning", solution, seconds, practice.moves, tests, practice.shown(), outcome)

    def _tests(self, method: str, solution: Solution) -> Rollouts:
        return Rollouts(self._scenario, solution.actions, stream(self._scenario.experiment.seed, f"testing {method}"))

    def _keep(
        self,
        method: str,
        solution: Solution,
        seconds: float,
        moves: int,
        tests: Rollouts,
        paths: dict[int, Array],
        outcome: dict[str, Any],
    ) -> None:
        """Save a method's tables and figures. Only the chosen one's policy, experience and `outcome` are the run's."""
        scenario, episodes, totals = self._scenario, len(tests.returns), {}
        paths = paths | ({0: tests.path} if episodes else {})
        actions = solution.actions.reshape(scenario.world.cells.shape)
        MethodRecord(actions, solution.values, paths).save(self._folder.path, method)
        gold, bombs = tests.endings()
        self._methods[method] = {
            "iterations": solution.iterations,
            "env_steps": moves,
            "compute_s": seconds,
            "predicted_value": (predicted := at_start(scenario, solution.values)),
            "tests": {"episodes": episodes, "moves": tests.moves, "gold": gold, "bombs": bombs},
        }
        if method == scenario.learner.type:
            write_atomically(self._folder.policy, TablePolicy(actions).to_artifact().to_bytes())
            confirming = tests.moves if outcome.get("solved") else 0  # a confirmation that fails is experience
            steps = moves + tests.moves - confirming
            totals = outcome | {"env_steps": steps, "experience_s": steps * TablePolicy.dt, "compute_s": seconds}
            totals["validation_s"] = confirming * TablePolicy.dt
        interaction = sum(entry["env_steps"] + entry["tests"]["moves"] for entry in self._methods.values())
        self._folder.update_summary(methods=self._methods, interaction_s=interaction * TablePolicy.dt, **totals)
        if episodes:
            self._say(
                f"{method}: values the start at {predicted:.4g}, after {seconds:.2f} s of computing; "
                f"gold in {gold / episodes:.1%} of {episodes} episodes"
            )
