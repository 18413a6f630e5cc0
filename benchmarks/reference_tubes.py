"""Open-loop tubes on the data of DaTaReach's authors, beside theirs. The tests use this too."""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.integrate import trapezoid

from benchmarks.common import read
from rl_control.core.intervals import Interval
from rl_control.models.inclusion.model import Inclusion
from rl_control.plants.affine import Term
from rl_control.plants.unicycle import Unicycle

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference" / "datacontrol"
CASES = "case_a", "case_b", "case_c"
_DIGITS = 1e-12  # the error of the file's numbers


def learned(data: dict[str, Any], name: str) -> Inclusion:
    """With the side information of that case, and no more. A bound of zero there means a known term."""
    case = data[name]

    def term(bound: float, used: list[int], known: float) -> Term:
        states = tuple(state for state, flag in zip(Unicycle.states, used, strict=True) if flag)
        return Term(lipschitz=bound, depends_on=states) if bound else Term(range=(known, known))

    terms = {f"f{row + 1}": term(case["Lf"][row], case["f_depends_on"], 0) for row in range(3)} | {
        f"g{row + 1}{column + 1}": term(case["LG"][row][column], case["G_depends_on"], case["known_G"][row][column])
        for row, column in ((0, 0), (1, 0), (2, 1))
    }
    model = Inclusion.of(Unicycle(), terms, window=len(data["data_u"]), sweeps=10)
    for state, inputs, derivative in zip(data["data_x"], data["data_u"], data["data_xdot"], strict=False):
        model.add(state, inputs, Interval.around(np.array(derivative), _DIGITS))
    model.refine()
    return model


def tube(data: dict[str, Any], name: str, parts: int = 16) -> Interval:
    """A box at each of the reference's times after the start. Each of its steps is cut into `parts`."""
    first, dt = data["open_loop_start_index"], data["reach_dt"] / parts
    times = data["t"][first] + dt * np.arange(len(data["u_box_per_step"]) * parts + 1)
    rate, (speed_error, turn_error) = data["w_frequency"], data["u_perturbation"]
    phases = rate * (times - data["w_time_shift"])
    speeds = np.full(len(times) - 1, data["v_nominal"])
    means = np.column_stack([speeds, data["w_amplitude"] * np.diff(np.sin(phases)) / (rate * dt)])
    boxes = np.repeat(data["u_box_per_step"], parts, axis=0)
    ranges, means = Interval(boxes[:, 0], boxes[:, 1]), Interval.around(means, np.array([speed_error, turn_error]))
    start = Interval(data["sampled_lb"][first], data["sampled_ub"][first])
    return learned(data, name).reach(start, ranges, dt, means)[parts - 1 :: parts]


def attainable(data: dict[str, Any], name: str) -> np.ndarray:
    """End widths in x and y that no sound tube can beat, from unicycles that obey that case's bounds and fit the data.

    They have no drift and turn truly. Their gains are the greatest or the least that the Lipschitz bound allows.
    """
    first, bound, rate = data["open_loop_start_index"], data[name]["LG"][0][0], data["w_frequency"]
    times = np.linspace(data["t"][first], data["t"][-1], 20_001)
    known = np.array([state[2] for state, (speed, _) in zip(data["data_x"], data["data_u"], strict=False) if speed])
    swing, ends = data["w_amplitude"] * np.sin(rate * (times - data["w_time_shift"])) / rate, []
    for speed, turn, side in product((-1, 1), repeat=3):
        speed_error, turn_error = np.multiply(data["u_perturbation"], (speed, turn))
        headings = data["data_x"][-1][2] + swing - swing[0] + turn_error * (times - times[0])
        cones = side * np.array([np.cos(known), np.sin(known)])[:, None] + bound * np.abs(headings[:, None] - known)
        ends.append(side * (data["v_nominal"] + speed_error) * trapezoid(cones.min(axis=2), times))
    return np.ptp(ends, axis=0)


def main() -> None:
    if not REFERENCE.exists():
        return print("skipped: ../shared is absent")
    data = read(REFERENCE / "unicycle_reach.json")
    after = slice(data["open_loop_start_index"] + 1, None)
    sampled = Interval(data["sampled_lb"][after], data["sampled_ub"][after])
    print(f"sampled: end widths {sampled.width[-1].round(3)}")
    for name in CASES:
        ours, theirs = tube(data, name), Interval(data[name]["lb"][after], data[name]["ub"][after])
        share = (ours.width - sampled.width)[-1] / (theirs.width - sampled.width)[-1]
        floor = (attainable(data, name) - sampled.width[-1, :2]) / (theirs.width - sampled.width)[-1, :2]
        print(
            f"{name}: end widths {ours.width[-1].round(3)}, the authors' {theirs.width[-1].round(3)}; "
            f"share of their excess {share.round(2)}, and at least {floor.round(2)} for any; farthest sample outside "
            f"{max((ours.lo - sampled.lo).max(), (sampled.hi - ours.hi).max()):.1e}; "
            f"steps at which ours is wider {(ours.width > theirs.width).any(axis=1).sum()} of {len(ours)}"
        )


if __name__ == "__main__":
    main()
