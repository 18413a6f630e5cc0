"""RotorPy's Hummingbird, with its aerodynamics on and noisy sensors. It shares no code with rl_control."""

from collections import deque
from typing import Any

import numpy as np
from rotorpy.vehicles.hummingbird_params import quad_params
from rotorpy.vehicles.multirotor import Multirotor
from scipy.spatial.transform import Rotation

GRAVITY = np.array([0, 0, 9.81])
NOISE = {"position": 0.005, "attitude": 0.01, "velocity": 0.02, "gyro": 0.02, "accelerometer": 0.2}


class Hummingbird:
    """Takes four thrusts or, with `autopilot`, an acceleration for RotorPy's own attitude loop. Times are in ns.

    `fault` may have `time` in seconds, `rotor` and `loss`, a factor on the `mass`, and `wind`.
    """

    def __init__(
        self, seed: int, fault: dict[str, Any], autopilot: bool = False, delay: float = 0.005, height: float = 5.0
    ) -> None:
        self._rng, self._autopilot, self._delay = np.random.default_rng(seed), autopilot, round(delay * 1e9)
        self.fault, self.time, self.held = fault, 0, False
        hover = quad_params["mass"] * GRAVITY[2] / 4
        self._state = {name: np.zeros(3) for name in ("v", "w", "wind")} | {
            "x": np.array([0.0, 0.0, height]),
            "q": np.array([0, 0, 0, 1.0]),
            "rotor_speeds": np.full(4, np.sqrt(hover / quad_params["k_eta"])),
        }
        self._model = Multirotor(quad_params, self._state, "cmd_motor_thrusts", aero=True)
        self._attitude_loop = Multirotor(quad_params, self._state, "cmd_acc")  # which is never told of a fault
        self._command, self._shares = np.zeros(3) if autopilot else np.full(4, hover), np.ones(4)
        self._pending: deque[tuple[int, np.ndarray]] = deque()
        self.flown, self.method = 0, "RK45"

    @property
    def state(self) -> np.ndarray:
        return np.concatenate([self._state[name] for name in ("xv" if self._autopilot else "xqvw")])

    def command(self, command: np.ndarray, answering: int) -> None:
        self._pending.append((answering + self._delay, command))

    def advance(self, until: int) -> None:
        while self.time < until:
            while self._pending and self._pending[0][0] <= self.time:
                self._command = self._pending.popleft()[1]
            if self.fault and self.flown >= self.fault["time"] * 1e9:
                self._strike(**self.fault)
            span = min(until, self.time + 10_000_000, self._pending[0][0] if self._pending else until) - self.time
            if not self.held:
                self._model.integrator_kwargs = {
                    "method": self.method,
                    "first_step": span / 1e9,
                    "rtol": 0.01,
                    "atol": 0.001,
                }
                self._state, self.flown = self._model.step(self._state, self._thrusts(), span / 1e9), self.flown + span
            if self._state["x"][2] < 0:
                self._state["x"][2], self._state["v"], self._state["w"] = 0.0, np.zeros(3), np.zeros(3)
            self.time += span

    def _strike(self, time: float, rotor: int = 0, loss: float = 0, mass: float = 1, wind: Any = (0, 0, 0)) -> None:
        self._shares[rotor], self._state["wind"], self.fault = 1 - loss, np.array(wind, float), {}
        self._state["rotor_speeds"] = self._state["rotor_speeds"] * np.sqrt(self._shares)
        self._model.mass, self._model.weight = self._model.mass * mass, self._model.weight * mass

    def _thrusts(self) -> dict[str, np.ndarray]:
        thrusts = self._command
        if self._autopilot:
            speeds = self._attitude_loop.get_cmd_motor_speeds(self._state, {"cmd_acc": self._command + GRAVITY})
            thrusts = quad_params["k_eta"] * np.maximum(speeds, 0) ** 2
        return {"cmd_motor_thrusts": thrusts * self._shares}

    def measure(self) -> dict[str, np.ndarray]:
        """odom: position, attitude, and velocity and rates in the body's frame. imu: rates and specific force."""
        state, noise = self._state, {name: self._rng.uniform(-most, most, 3) for name, most in NOISE.items()}
        attitude, rates = Rotation.from_quat(state["q"]), state["w"] + noise["gyro"]
        seen, to_body = (attitude * Rotation.from_rotvec(noise["attitude"])).as_quat(), attitude.as_matrix().T
        odometry = np.concatenate(
            [state["x"] + noise["position"], seen, to_body @ state["v"] + noise["velocity"], rates]
        )
        if self._autopilot:
            return {"odom": odometry}
        force = self._model.compute_body_wrench(
            state["w"], state["rotor_speeds"], to_body @ (state["v"] - state["wind"])
        )
        return {"odom": odometry, "imu": np.append(rates, force[0] / self._model.mass + noise["accelerometer"])}
