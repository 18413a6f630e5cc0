"""The settings of moment matching."""

from rl_control.core.errors import require_within
from rl_control.core.settings import Settings, setting

MOST_WORK = 10**12  # pairs of points or bases in one update


class MomentsSettings(Settings):
    bases: int = setting(30, "Radial basis functions in a policy", ge=1, le=500)
    evaluations: int = setting(600, "Gradients in each update, over all candidates", ge=1, le=100_000, live=True)
    restarts: int = setting(3, "Random policies that compete with the previous one", ge=1, le=100, live=True)
    optimism: float = setting(0.2, "Standard deviations of the cost taken off its mean", ge=0, le=2, live=True)

    def check_work(self, steps: int, points: int) -> None:
        """Refuse what would run for days, over so many `steps` of a GP with so many `points`."""
        work = self.evaluations * steps * (points**2 + self.bases**2)
        require_within(work, MOST_WORK, "learner.moments.evaluations x steps x (model.max_points^2 + bases^2)")
