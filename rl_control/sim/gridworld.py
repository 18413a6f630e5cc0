"""GridWorld: its rules as tables, which serve both the Gymnasium environment and the planners' model."""

from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numba.extending import register_jitable
from scipy.sparse import csr_array

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.core.settings import validated
from rl_control.sim.grid_map import BOMB, GOLD, WALL, read_map, rows_of, starts_of
from rl_control.sim.grid_settings import GridSettings

DIRECTIONS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}  # the actions, in rows and columns


class Rules(NamedTuple):
    """A state is `row * columns + column`."""

    chances: Array  # (actions, directions): where an action really goes
    successors: Array  # (states, directions)
    rewards: Array  # (states,): for arriving there
    ends: Array  # (states,): whether nothing follows
    starts: Array
    max_moves: int


@register_jitable
def begin(rules: Rules, draw: float) -> int:
    """The first state. Here and in `move`, `draw` is uniform in [0, 1)."""
    return int(rules.starts[int(draw * len(rules.starts))])


@register_jitable
def move(rules: Rules, state: int, action: int, draw: float) -> tuple[int, float, bool]:
    """The next state, the reward, and whether the episode terminates. It runs as Python, or inside a kernel."""
    draw, direction = draw - rules.chances[action, 0], 0
    while draw >= 0 and direction < 3:
        direction += 1
        draw -= rules.chances[action, direction]
    following = rules.successors[state, direction]
    return int(following), float(rules.rewards[following]), bool(rules.ends[following])


class Grid:
    """A map with its rules."""

    def __init__(self, settings: GridSettings) -> None:
        try:
            self.cells = cells = read_map(settings.map)
        except InputError as error:
            raise InputError(f"grid.map: {error}") from None
        states, (rows, columns) = np.arange(cells.size), np.indices(cells.shape).reshape(2, -1)
        blocked = np.pad(cells == WALL, 1, constant_values=True)
        successors = [
            np.where(blocked[rows + 1 + down, columns + 1 + right], states, states + down * cells.shape[1] + right)
            for down, right in DIRECTIONS.values()
        ]
        ahead, flat = np.eye(len(DIRECTIONS)), cells.ravel()
        self.rules = Rules(
            (1 - settings.slip) * ahead + settings.slip / 2 * (np.roll(ahead, 1, 1) + np.roll(ahead, -1, 1)),
            np.column_stack(successors).astype(np.int32),
            np.select([flat == GOLD, flat == BOMB], [settings.gold_reward, settings.bomb_reward], settings.move_reward),
            np.isin(flat, [WALL, GOLD, BOMB]),
            starts_of(cells),
            settings.max_moves or 20 * sum(cells.shape),
        )

    def model(self) -> tuple[csr_array, Array]:
        """P(s' | s, a) in the row `s * actions + a`, and the expected rewards (states, actions). Ends have neither."""
        rules = self.rules
        chances = rules.chances * ~rules.ends[:, None, None]
        state, action, direction = np.nonzero(chances)
        entries = state * len(DIRECTIONS) + action, rules.successors[state, direction]
        shape = len(DIRECTIONS) * self.cells.size, self.cells.size
        transitions = csr_array((chances[state, action, direction], entries), shape)
        return transitions, (transitions @ rules.rewards).reshape(-1, len(DIRECTIONS))


class GridWorld(gymnasium.Env[Any, Any]):
    """The observation is `row * columns + column`, and the actions are up, right, down and left.

    Keyword arguments are those of `GridSettings`. Gold and bombs terminate an episode, and `max_moves` truncates it.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.grid, self.render_mode = Grid(validated(GridSettings, settings, "grid")), render_mode
        self.observation_space = gymnasium.spaces.Discrete(self.grid.cells.size)
        self.action_space = gymnasium.spaces.Discrete(len(DIRECTIONS))
        self._state, self._moves = int(self.grid.rules.starts[0]), 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state, self._moves = begin(self.grid.rules, self.np_random.random()), 0
        return self._state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        rules = self.grid.rules
        if action not in range(len(DIRECTIONS)):
            raise ValueError(f"an action is 0 to 3 ({', '.join(DIRECTIONS)}); got {action!r}")
        if rules.ends[self._state]:
            return self._state, 0.0, True, False, {}
        self._state, reward, terminated = move(rules, self._state, int(action), self.np_random.random())
        self._moves += 1
        return self._state, reward, terminated, not terminated and self._moves >= rules.max_moves, {}

    def render(self) -> Any:
        """The map as text, with @ for the agent."""
        if self.render_mode != "ansi":
            return None
        cells = self.grid.cells.copy()
        cells.flat[self._state] = "@"
        return "\n".join(rows_of(cells))
