import pytest

import rl_control
from rl_control.core.errors import InputError
from rl_control.experiment import parameter_file, scenario
from rl_control.experiment.catalogue import shipped
from rl_control.experiment.checks import check_plant

HEAD = "/**:\n  ros__parameters:\n"


def bomb(form):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {form % ', '.join([f'*a{n}'] * 9)}\n" for n in range(29))


@pytest.fixture
def load(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
        return scenario.load(tmp_path / "mine.yaml")

    return read


def test_a_scenario_that_is_only_for_fitting_is_checked_but_not_run(cli):
    assert "for `fit`" in cli("check", "crazyflie").stdout
    with pytest.raises(InputError, match="only for `fit`"):
        scenario.load("crazyflie")


def test_a_fit_passes_over_a_missions_task_but_not_a_mistyped_time_step():
    assert scenario.load_for_fitting("quadrotor_mavros", {"task.dt": 0.04}).task.dt == 0.04
    with pytest.raises(InputError, match=r"did you mean 'task\.dt'"):
        scenario.load_for_fitting("crazyflie", {"task.td": 0.04})


@pytest.mark.parametrize("name", [name for name in shipped() if name != "crazyflie"])
def test_shipped_scenarios_are_sound_and_survive_a_dump(name, load):
    original = scenario.load(name)
    check_plant(original, simulated=True)
    assert load(parameter_file.dump(original.values()).decode()).values() == original.values()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2", 2.0),
        ("2.000", 2.0),
        ("010", 10.0),
        ("1_0", 10.0),
        ("1e-3", 0.001),
        ("5e-06", 5e-6),
        ("'0.5'", 0.5),
        (".5", 0.5),
    ],
)
def test_numbers_as_people_type_them(load, text, value):
    from_file = load(f"{HEAD}    estimator: {{position_noise: {text}}}").estimator.position_noise
    from_option = scenario.build("", parameter_file.assignment(f"estimator.position_noise={text}"))
    assert from_file == from_option.estimator.position_noise == value
    assert type(from_file) is float


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_files_as_people_save_them(load, encoding):
    text = f"# Größe\n{HEAD}    task.horizon: 2\n    learner:\n    robot:\n      offsets: [0, 0.5]\n"
    loaded = load(text.replace("\n", "\r\n"), encoding)
    assert (loaded.task.horizon, loaded.robot.offsets) == (2.0, (0.0, 0.5))


@pytest.mark.parametrize(
    "text",
    [
        "    task.dt:\t0.1\t# s\n\t\n    experiment.record: no\t\n---\n",
        "    task:\n\xa0\xa0\xa0\xa0\xa0\xa0dt:\xa00.1\n    experiment.record: Off\n    use_sim_time: no",
        "    task: &a {dt: 0.1}\n    experiment: {<<: &a {record: false}}\n...",
    ],
    ids=["tabs", "pasted from a web page", "anchors"],
)
@pytest.mark.filterwarnings("error")
def test_other_spellings_give_the_same_settings(load, text):
    assert load(HEAD + text).values() == load(f"{HEAD}    {{task.dt: 0.1, experiment.record: false}}").values()


def test_a_name_in_another_encoding_is_refused_and_not_garbled(load):
    with pytest.raises(InputError, match=r"line 3: .* is not text in UTF-8"):
        load(f"{HEAD}    data.keep.column: Größe", "cp1252")


def test_a_nodes_own_section_overrides_the_wildcard(load):
    own = "/rl_control/policy_optimizer:\n  ros__parameters:\n    task: {horizon: 2}\n    use_sim_time: false\n"
    assert load(f"{own}{HEAD}    task: {{horizon: 4}}").task.horizon == 2


def test_the_truth_defaults_to_the_belief_and_never_flows_back(load):
    loaded = load(f"{HEAD}    plant: {{pole_length: 0.7}}\n    sim: {{plant: {{cart_mass: 0.9}}}}")
    assert (loaded.truth.pole_length, loaded.truth.cart_mass, loaded.plant.cart_mass) == (0.7, 0.9, 0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "    task: {cost_widht: 0.1}", "'task.cost_widht'; did you mean 'task.cost_width'"),
        (HEAD + "    lerner: {type: pilco}", "did you mean 'learner.type'"),
        ("policy_optimiser:\n  ros__parameters: {task.dt: 0.1}", "did you mean 'policy_optimizer'"),
        ("task: {dt: 0.1}", "settings belong under"),
        ("", "it has none"),
        (HEAD + "    task: {dt: 0.1, dt: 0.2}", "line 3: found duplicate key"),
        (HEAD + "    task: {dt: 0.1}\n    task.dt: 0.2", "task.dt is given twice"),
        (HEAD + "\ttask: {}", "line 3: it has a tab; indent with spaces"),
        (HEAD + "    task:\n      dt:0.1\n      horizon: 2", "line 4: write `key: value`"),
        (HEAD + "    task:\n      dt = 0.1", "(got 'dt = 0.1'); write each as `key: value`"),
        (HEAD + "    task: {horizon: 2,5}", "line 3: 5 stands alone after a comma"),
        (HEAD + "    task.dt: 50 ms", "task.dt: Input should be a valid number in s, written bare"),
        (HEAD + "    learner.iterations: 2.000", "learner.iterations: 2.000 could be 2 or 2000"),
        (HEAD + "    robot.offsets: [true, 0]", "robot.offsets: Input should be a number"),
        (HEAD + "    robot.joints: [1, 2]", "put it in quotes"),
        (HEAD + "    robot.joints: [\u201ca\u201d, b]", "curly quotation marks"),
        (HEAD + '    experiment.recordings: ["C:\\Users\\log.csv"]', "use single quotes"),
        (HEAD + '    experiment.recordings: ["a\\0"]', "is not text"),
        (HEAD + "    task.dt: 0.1\n---\n" + HEAD, "2 documents"),
        (HEAD + "    task.dt: !!bool x", "not valid YAML"),
        ("%YAML 1.3\n---\n" + HEAD, "not valid YAML"),
        (
            HEAD
            + "    {plant.type: unicycle, task: {type: reach, dt: 1, horizon: 2, duration: 1e4}, sim.max_step: 1e-5}",
            "sim.max_step is 1,000,000,000",
        ),
        (
            HEAD + "    {plant.type: quadrotor, task.duration: 1e4, learner: {nodes: 200, iterations: 50}}",
            "learner.nodes x",
        ),
        (HEAD + "    {plant.type: quadrotor, task.duration: 1e4, model: {window: 1000}}", "model.window x"),
        (HEAD + "    {plant.type: quadrotor, sim.plant.type: unicycle}", "unknown setting 'sim.plant.type'"),
        (HEAD + "    {env.id: CartPole-v1, sim.plant.type: cartpole}", "unknown setting 'sim.plant.type'"),
        (HEAD + "    {grid.map: [SG], sim.plant.type: cartpole}", "unknown setting 'sim.plant.type'"),
        (
            HEAD + "    {plant.type: unicycle, learner: {samples: 3, sample_lower: [0, 2], sample_upper: [1, 1]}}",
            "learner: no entry of sample_lower may be above",
        ),
        (HEAD + "    task: {dt: -1}", "task.dt: Input should be greater than"),
        (HEAD + "    task: {dt: true}", "task.dt: Input should be a number"),
        (HEAD + "    task: {dt: .nan}", "task.dt: Input should be a finite number"),
        (HEAD + "    plant: {track_length: .nan}", "plant.track_length"),
        (HEAD + "    task:\n      dt: 0,05", "task.dt: Input should be a valid number"),
        (HEAD + "    task: {horizon: 1e9}", "task.horizon: Input should be less than"),
        (HEAD + "    task: {horizon: 60, dt: 0.001}", "4 to 2000 steps, not 60000"),
        (HEAD + "    task: 3", "task is a group of settings"),
        (HEAD + "    plant: {type: cartpol}", "is not cartpole"),
        (HEAD + "    plant: {type: 'os:system'}", "is not a subclass"),
        (HEAD + "    robot: {joints: [a]}", "robot.joints: needs 2 entries"),
        (HEAD + "    robot: {signs: [1, 2]}", "1 or -1"),
        (HEAD + "    task: !!python/object/apply:os.getcwd []", "not valid YAML"),
        pytest.param("[" * 5000, "nested deeper", id="deep"),
        pytest.param("a: &a {b: *a}", "nested deeper", id="cyclic"),
        pytest.param(HEAD + "    experiment.seed: 0x" + "f" * 5000, "may have 100 digits", id="long number"),
        pytest.param(bomb("{<<: [%s]}"), "limit of 10,000 keys and values", id="merges"),
        pytest.param(bomb("[%s]") + "b: {x: *a29, x: *a29}", "limit of 10,000 keys and values", id="aliases"),
        pytest.param("#" * 100_000, "larger than the limit", id="large"),
    ],
)
def test_bad_files_are_refused_with_the_cause(load, text, message):
    with pytest.raises(InputError) as refusal:
        load(text)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("change", "message"), [({"task.dt": 0.1}, "time step of 0.05 s"), ({"plant.force_limit": 5}, "inputs and limits")]
)
def test_a_policy_for_something_else_is_refused(trained, change, message):
    with pytest.raises(InputError, match=message):
        trained.scenario(change).check_policy(rl_control.load_policy(trained.policy))


def test_an_integrator_too_coarse_for_the_plant_is_refused(cartpole):
    with pytest.raises(InputError, match=r"sim\.max_step"):
        check_plant(cartpole.changed({"sim.plant.pole_length": 0.01, "sim.max_step": 0.05}), simulated=True)
