import numpy as np
import pytest

from rl_control.control.tracker import Tracker
from rl_control.core.errors import InputError
from rl_control.experiment import parameter_file
from rl_control.experiment import scenario as scenarios
from rl_control.experiment.checks import check_plant


@pytest.fixture
def values(examples):
    return parameter_file.read(examples["crane"])


def test_its_skeleton_is_that_of_the_plants_with_equations(examples):
    link = {"kind": "link", "length": 0.6}
    chains = {
        "double_cartpole": [{"kind": "slider", "limit": 1.0}, link, link],
        examples["furuta"]: [{"kind": "turntable", "limit": 1.0, "length": 0.2}, link | {"length": 0.3}],
        "pendubot": [link | {"length": 0.5}] * 2,
    }
    for name, joints in chains.items():
        described = {f"plant.j{k}.{key}": value for k, joint in enumerate(joints) for key, value in joint.items()}
        described |= {"plant.joints": [f"j{k}" for k in range(len(joints))], "plant.type": "black_box"}
        ours = scenarios.build("", described | {"plant.j0.effort_limit": 1, "plant.j0.inertia": 1}).plant
        positions = np.random.default_rng(0).normal(size=(len(joints), 5))
        assert ours.points(positions) == pytest.approx(scenarios.load(name).plant.points(positions))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"plant.joints": None}, "plant.joints: must list 1 to 6 names"),
        ({"plant.joints": ["trolley", "my cable"]}, "not a plain word"),
        ({"plant.joints": ["trolley", "channels"]}, "the name channels is taken"),
        ({"plant.joints": ["trolley", "trolley"]}, "names trolley twice"),
        ({"plant.cable.kind": None}, "cable.kind is needed"),
        ({"plant.cable.kind": "hinge"}, "plant.cable.kind: Input should be 'slider', 'turntable' or 'link'"),
        ({"plant.cable.length": None}, "cable.length is needed"),
        ({"plant.cable.limit": 90}, "an angle is in radians"),
        ({"plant.trolley.limit": None}, "trolley.limit is needed"),
        ({"plant.trolley.length": 1.6}, "its travel on each side of the centre is its limit"),
        ({"plant.trolley.inertia": None}, "trolley.inertia is needed"),
        ({"plant.trolley.effort_limit": None}, "no joint has a motor"),
        ({"plant.cable.limt": 1.0}, "did you mean 'plant.cable.limit'"),
        ({"task.target": None}, "needs a position for each of"),
        ({"task.target": [0.9, 0]}, "not within the limit of trolley"),
        ({"task.target": [0, 180]}, "cable is in radians"),
        (
            {"sim.plant.type": "double_cartpole", "sim.plant.pole_mass": None, "sim.plant.pole_length": None},
            "link, link",
        ),
        ({"sim.plant.type": None}, "sim.plant.type"),
        ({"model.type": "pinn"}, "no equations: use model.type: gp"),
    ],
)
def test_each_mistake_is_named(values, changes, message):
    with pytest.raises(InputError) as refusal:
        given = {key: value for key, value in (values | changes).items() if value is not None}
        check_plant(scenarios.build("", given), simulated=True)
    assert message in str(refusal.value)


def test_without_a_stand_in_it_is_for_a_robot_only(values):
    scenario = scenarios.build("", {key: value for key, value in values.items() if not key.startswith("sim.")})
    check_plant(scenario, simulated=False)
    with pytest.raises(InputError, match="no equations to simulate"):
        check_plant(scenario, simulated=True)
    check_plant(scenario.changed({"sim.plant.type": "cartpole"}), simulated=True)


def test_a_robot_must_state_its_recoil_if_it_has_ends(values):
    del values["plant.recoil"]
    with pytest.raises(InputError, match=r"plant\.recoil must be stated"):
        check_plant(scenarios.build("", values), simulated=False)
    check_plant(scenarios.build("", values | {"plant.trolley.limit": np.inf}), simulated=False)


def test_it_is_saved_whole(values, tmp_path):
    scenario = scenarios.build("crane", values)
    (tmp_path / "crane.yaml").write_bytes(parameter_file.dump(scenario.values()))
    assert scenarios.load(tmp_path / "crane.yaml") == scenario
    assert scenario.truth.cart_mass == 0.9


def test_a_policy_tells_the_ends_of_a_move_apart(values):
    arrays = {"scales": np.ones(4), "path": np.outer([0, 0.5, 1], [0.4, 0, 0, 0]), "gains": np.zeros((3, 1, 4))}
    policy = Tracker(
        scenarios.build("", values).plant.channels, 0.05, arrays | {"offsets": np.array([[1.0], [1], [0]])}
    )
    assert policy.act([0.39, 0, 0, 0]) == 0
    policy.reset()
    assert policy.act([0.01, 0, 0, 0]) > 0
