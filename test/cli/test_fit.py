import json

import numpy as np
import pytest

import rl_control
from rl_control.core.errors import InputError
from rl_control.experiment import recorded
from rl_control.experiment.run_folder import RunFolder

QUICK = "--set=model.rounds=1", "--set=model.horizon=0.25"
HEADER = "time,cart.position,pole.position,cart.velocity,pole.velocity,cart.effort"


def write(path, episode, columns=slice(None)):
    rows = np.column_stack([0.05 * np.arange(episode.steps), episode.states[:-1], episode.inputs])
    np.savetxt(
        path, rows[:, columns], delimiter=",", header=",".join(np.array(HEADER.split(","))[columns]), comments=""
    )
    return path


@pytest.fixture(scope="module")
def files(cartpole, explore, tmp_path_factory):
    folder, other = tmp_path_factory.mktemp("data"), cartpole.changed({"sim.plant.cart_mass": 0.8})
    return [write(folder / f"{index}.csv", one) for index, (one, _) in enumerate(explore(other, 3, 80))]


@pytest.fixture(scope="module")
def fitted(cli, files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    result = cli("fit", "cartpole", *files[:2], "--test", files[2], "--out", folder, *QUICK)
    assert result.returncode == 0 and "cart_mass" in result.stdout, result.stderr
    return RunFolder(folder)


def test_a_fit_gives_a_model_its_constants_and_held_out_errors(fitted, files):
    summary, rows = fitted.summary(), np.loadtxt(files[2], delimiter=",", skiprows=1)
    assert summary["constants"]["cart_mass"]["value"] == pytest.approx(0.8, abs=0.03)
    assert summary["errors"]["held_out"] and summary["experience_s"] == 7.9 and not fitted.policy.exists()
    model = rl_control.load_model(fitted.model)
    errors = [model.rollout(rows[k, 1:5], rows[k : k + 10, 5:]) - rows[k + 1 : k + 11, 1:5] for k in range(0, 70, 2)]
    assert np.sqrt(np.mean(np.square(errors), axis=(0, 1))) == pytest.approx(
        list(summary["errors"]["rmse"].values()), rel=0.15
    )
    assert summary["errors"]["rmse"]["pole.position"] < 0.05


def test_its_report_can_be_drawn_again_and_it_has_nothing_to_evaluate(command, fitted, tmp_path):
    assert command("report", fitted.path, "--out", tmp_path).returncode == 0
    page = (tmp_path / "report.html").read_text()
    assert "Held-out predictions" in page and "cart_mass" in page and page.count("image/svg+xml") == 2
    result = command("evaluate", fitted.path)
    assert result.returncode == 2 and "is a fit" in result.stderr


def test_a_gp_is_fitted_to_positions_alone(command, cartpole, explore, tmp_path):
    path = write(tmp_path / "encoders.csv", explore(cartpole, 1, 120)[0][0], [0, 1, 2, 5])
    result = command("fit", "cartpole", path, "--out", tmp_path / "fit", "--window=0.1", "--set=model.type=gp")
    assert result.returncode == 0 and "cart.velocity was not recorded" in result.stdout, result.stderr
    errors = RunFolder(tmp_path / "fit").summary()["errors"]
    assert errors["rmse"]["pole.position"] < 0.05 and not errors["held_out"]
    assert min(errors["coverage"].values()) > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--test", 0], "would not be held out"),
        (["--window=20"], "lasts 20 s unbroken"),
        (["--set=data.columns.cart.effort.name=force"], "cart.effort"),
        (["--set=data.columns.cart.effort.scale=1000"], "often reaches"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(command, files, tmp_path, arguments, message):
    result = command(
        "fit", "cartpole", files[0], *[files[0] if one == 0 else one for one in arguments], "--out", tmp_path / "fit"
    )
    assert result.returncode == 2 and message in result.stderr and result.stderr.count("\n") == 1
    assert not (tmp_path / "fit").exists()


def test_part_of_a_fitted_file_is_not_held_out_and_a_plant_at_rest_teaches_nothing(command, files, tmp_path):
    (tmp_path / "part.csv").write_text("\n".join(files[0].read_text().splitlines()[:40]) + "\n")
    (tmp_path / "idle.csv").write_text("\n".join([HEADER, *(f"{step / 20},0,0,0,0,0" for step in range(50)), ""]))
    for arguments, message in (
        (["fit", "cartpole", files[0], "--test", "part.csv"], "would not be held out"),
        (["fit", "cartpole", "idle.csv"], "nothing moves"),
        (["train", "cartpole", "--data", "idle.csv"], "cart.effort never varies"),
    ):
        result = command(*arguments)
        assert result.returncode == 2 and message in result.stderr


def test_a_run_without_a_bag_gives_its_trials_but_not_to_a_robot_or_on_resuming(trained, cartpole):
    episodes = recorded.episodes_in([trained.path], cartpole, print)
    assert [one.steps for one in episodes] == [record.episode.steps for record in trained.trials()]
    with pytest.raises(InputError, match="from a simulation"):
        recorded.episodes_in([trained.path], cartpole, print, real=True)
    with pytest.raises(InputError, match="cannot change on resuming"):
        trained.resumed_scenario(None, {"experiment.recordings": ["more.csv"]}, "train")


def test_recordings_stand_in_for_exploration_and_count_as_experience(command, files, tmp_path):
    settings = "--set=sim.plant.cart_mass=0.8", "--set=experiment.confirmations=1", "--set=experiment.max_experience=6"
    result = command("train", "cartpole", "--data", *files, "--out", tmp_path, *settings)
    summary = json.loads((tmp_path / "summary.json").read_text())
    kinds = [trial["kind"] for trial in summary["trials"]]
    assert result.returncode == 0 and kinds[:3] == ["recording"] * 3 and "exploration" not in kinds
    assert summary["interaction_s"] > summary["experience_s"] >= 11.85


def test_the_real_cart_pole_is_predicted_better_than_its_published_baselines(command, root, tmp_path):
    data = root.parent / "shared" / "data" / "quanser_cartpole"
    if not data.exists():
        pytest.skip("../shared is absent")
    result = command(
        "fit", "quanser_cartpole", data / "167332dirtran.csv", "--test", data / "167332rtc.csv", "--out", tmp_path
    )
    assert result.returncode == 0, result.stderr
    errors = RunFolder(tmp_path).summary()["errors"]["rmse"]
    assert errors["pole.position"] <= 0.12 and errors["cart.position"] <= 0.012
