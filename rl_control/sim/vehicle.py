"""A control-affine plant with lagging inputs, late commands, bounded noise and a fault."""

import math
from collections import deque

import numpy as np

from rl_control.core import rotations
from rl_control.core.arrays import Array
from rl_control.core.clock import SECOND, nanoseconds
from rl_control.core.settings import Settings, setting
from rl_control.plants.aerial import ATTITUDE, POSITION, RATES, VELOCITY, AerialNoise, AerialPlant
from rl_control.plants.affine import AffinePlant, FaultSettings, StateNoise
from rl_control.sim.simulator import StepSettings, integrate

Sensed = dict[str, Array]
"""By topic. joint_states: the state, then the sensed values. imu: rates, then specific force.
odom: a rigid body's state, with its velocity in the body's frame."""


class VehicleSettings(StepSettings):
    fault: FaultSettings = FaultSettings()
    odometry_every: int = setting(1, "Control periods between samples of odometry, where there is an IMU", ge=1, le=100)


class Vehicle:
    """Owns the true state. It starts at its rest input, and a fault strikes at `sim.fault.time` after that."""

    def __init__(
        self, plant: AffinePlant, settings: VehicleSettings, noise: Settings, state: Array, rng: np.random.Generator
    ) -> None:
        self.plant, self._settings, self._noise, self._rng = plant, settings, noise, rng
        self.state, self.inputs = state, plant.rest_input()
        self._command, self._limits = self.inputs, np.array(plant.input_range)
        self._pending: deque[tuple[int, Array]] = deque()
        self.time = self._samples = 0
        self._fault_time: float = nanoseconds(settings.fault.time)
        self.held = False
        """While this is set, the state stands still and the fault waits, as on a launch stand."""

    def command(self, command: Array, answering: int) -> None:
        """It acts `plant.delay` after the time of the measurement that it answers, or at once if that has passed."""
        self._pending.append((answering + nanoseconds(self.plant.delay), np.clip(command, *self._limits)))

    def advance(self, until: int) -> None:
        self._fault_time += (until - self.time) * self.held
        while self.time < until:
            if self._fault_time <= self.time:
                self.plant, self._fault_time = self.plant.after(self._settings.fault), math.inf
            while self._pending and self._pending[0][0] <= self.time:
                self._command = self._pending.popleft()[1]
            end = int(min(until, self._fault_time, self._pending[0][0] if self._pending else until))
            self._flow((end - self.time) / SECOND)
            self.time = end

    def _flow(self, span: float) -> None:
        plant, command, gap = self.plant, self._command, self.inputs - self._command

        def inputs(time: float) -> Array:
            return command + gap * math.exp(-time / plant.lag) if plant.lag else command

        def field(point: Array) -> Array:
            *state, time = point.tolist()
            return np.array([*plant.derivative(state, inputs(time).tolist(), plant.true_terms(state, math), math), 1.0])

        if not self.held:
            longest = min(self._settings.max_step, plant.lag / 4 or math.inf)
            self.state = plant.settled(integrate(field, np.append(self.state, 0.0), span, longest)[:-1])
        self.inputs = inputs(span)
        if isinstance(plant, AerialPlant) and self.state[2] < plant.ground:
            facing = rotations.heading(plant.as_rigid(self.state)[ATTITUDE].tolist())
            self.state = plant.level(np.array([*self.state[:2], plant.ground]), np.zeros(3), facing)

    def truth(self) -> Array:
        """The state, laid out as a sample of the plant's first sensor."""
        if not isinstance(self.plant, AerialPlant):
            return self.state
        rigid = self.plant.as_rigid(self.state)
        rigid[VELOCITY] = rotations.to_body(rigid[ATTITUDE].tolist(), rigid[VELOCITY].tolist())
        return rigid

    def measure(self) -> Sensed:
        plant, noise, state = self.plant, self._noise, self.state.tolist()
        sensed = np.array(plant.sensed(state, self.inputs.tolist(), plant.true_terms(state, math), math))
        if isinstance(noise, StateNoise):
            parts = self._blur(self.state, noise.state_noise), self._blur(sensed, noise.derivative_noise)
            return {"joint_states": np.concatenate(parts)}
        assert isinstance(plant, AerialPlant) and isinstance(noise, AerialNoise)
        rigid, readings = self.truth(), {}
        rates, attitude = self._blur(rigid[RATES], noise.gyro_noise), rigid[ATTITUDE].tolist()
        if "imu" not in plant.sensors or not self._samples % self._settings.odometry_every:
            seen = rotations.turned(attitude, self._blur(np.zeros(3), noise.attitude_noise).tolist())
            velocity = self._blur(rigid[VELOCITY], noise.velocity_noise)
            readings["odom"] = np.concatenate(
                [self._blur(rigid[POSITION], noise.position_noise), seen, velocity, rates]
            )
        if "imu" in plant.sensors:
            force = np.array([0, 0, plant.gravity]) if state[2] <= plant.ground else sensed
            readings["imu"] = np.concatenate([rates, self._blur(force, noise.accelerometer_noise)])
        self._samples += 1
        return readings

    def _blur(self, values: Array, error: float) -> Array:
        return values + self._rng.uniform(-error, error, len(values))
