import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rl_control.core.errors import InputError
from rl_control.sim.grid_map import read_map, rows_of
from rl_control.sim.gridworld import GridWorld

ROWS = ["#S.", ".B.", "..G"]
UP, RIGHT, DOWN, LEFT = range(4)


@pytest.mark.filterwarnings("error")
def test_the_registered_environment_passes_gymnasiums_checker():
    check_env(gymnasium.make("rl_control/GridWorld-v0").unwrapped)


def test_moves_stop_at_walls_and_edges_and_end_at_gold_or_a_bomb():
    env = GridWorld(map=ROWS, slip=0, move_reward=-0.25, gold_reward=3, bomb_reward=-2, max_moves=5)
    assert env.reset(seed=0)[0] == 1
    steps = [env.step(action)[:4] for action in (LEFT, UP, RIGHT, DOWN, DOWN)]
    assert steps == [*((state, -0.25, False, False) for state in (1, 1, 2, 5)), (8, 3, True, False)]
    env.reset()
    assert env.step(DOWN)[:4] == (4, -2, True, False)
    env.reset()
    assert [env.step(UP)[2:4] for _ in range(5)] == [(False, False)] * 4 + [(False, True)]
    with pytest.raises(ValueError, match="0 to 3"):
        env.step(-1)


def test_steps_slip_sideways_as_often_as_the_model_says():
    env = GridWorld(map=[".B.", ".SG", "..."], slip=0.3)
    transitions, rewards = env.grid.model()
    assert transitions.toarray()[4 * 4 + RIGHT] == pytest.approx([0, 0.15, 0, 0, 0, 0.7, 0, 0.15, 0])
    assert rewards[4] == pytest.approx([-0.55, 0.55, 0.15, -0.15])
    env.reset(seed=0)
    for action in range(4):
        reached = [env.step(action)[0] for _ in range(3000) if env.reset()]
        assert np.bincount(reached, minlength=9) / 3000 == pytest.approx(transitions.toarray()[16 + action], abs=0.03)


def test_a_map_with_no_start_begins_on_any_free_cell():
    env = GridWorld(map=[".#.", ".BG"])
    assert {env.reset(seed=seed)[0] for seed in range(40)} == {0, 2, 3}


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf#S.\r\n.B.\r\n..G\r\n",
        b"\n  #s.  \n\n  .b.\t\n  ..g\n\n",
        b"# S .\n. B .\n.\t.\tG",
        b"#;S;.\n.;B;.\n.;.;G\n;;\n",
        "#S.\r\n.B.\r\n..G".encode("utf-16"),
    ],
)
def test_a_map_is_the_same_however_it_was_saved(data, tmp_path):
    (tmp_path / "map.txt").write_bytes(data)
    assert rows_of(read_map(str(tmp_path / "map.txt"))) == ROWS


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["S..", ".x.", "..G"], "row 2, column 2: 'x' is not"),
        (["#S #", "# G#"], "row 1, column 3: ' ' is not"),
        (["S..", "..", "..G"], "row 2, column 3: this row has 2 cells, but row 1 has 3"),
        (["S..", None, "..G"], "row 2, column 1: .* quote each row"),
        ([".S#", "#BG"], "row 1, column 2: walls and bombs cut the start off"),
        (["S.", ".."], "no gold"),
        (["G#", "##"], "no start"),
        (["S" * 501, "G" * 501], "limit of 500 x 500"),
        ("S.. .B. ..G", r"cannot read the file .* `map: \|`"),
        ("", "at least 2 rows"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(source, message):
    with pytest.raises(InputError, match=f"grid.map: .*{message}"):
        GridWorld(map=source)
