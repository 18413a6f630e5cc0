"""GridWorld's settings."""

from typing import Any

from pydantic import field_validator

from rl_control.core.settings import Settings, setting

_DEFAULT_MAP = "S...#...", ".##.#.B.", "..B.....", "#...##..", "..#..B..", ".B#.....", "...B.#B.", ".#.....G"


class GridSettings(Settings):
    map: str | tuple[str, ...] = setting(
        _DEFAULT_MAP, "Rows of . (free), # (wall), S (start), G (gold) and B (bomb), or the name of a file of them"
    )
    slip: float = setting(0.2, "Chance that a move goes to one side or the other", ge=0, le=1)
    gold_reward: float = setting(1.0, "For reaching gold, which ends the episode", gt=0, le=1e6)
    bomb_reward: float = setting(-1.0, "For reaching a bomb, which ends the episode", ge=-1e6, le=0)
    move_reward: float = setting(0.0, "For any other move", ge=-1e6, le=0)
    max_moves: int = setting(0, "Moves at which an episode is truncated; 0 is 20 x (rows + columns)", ge=0, le=100_000)

    @field_validator("map", mode="before")
    @classmethod
    def _refuse_rows_that_yaml_took(cls, value: Any) -> Any:
        for number, row in enumerate(value if isinstance(value, list | tuple) else [value], 1):
            if not isinstance(row, str):
                raise ValueError(
                    f"row {number}, column 1: not text. YAML takes # for a comment, "
                    "so quote each row, or put them on the lines after `map: |`"
                )
        return value
