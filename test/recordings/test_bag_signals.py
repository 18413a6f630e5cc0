import shutil
import sqlite3
from contextlib import closing

import mcap.writer
import numpy as np
import pytest
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from rl_control.core.errors import InputError
from rl_control.recordings import signals
from rl_control.recordings.bag_writer import BagTopic, BagWriter
from rl_control.recordings.cdr import JOINTS, NUMBERS, ODOMETRY, VECTOR, decode
from rl_control.recordings.reading import Signal

STORE, UNIX, TICK = get_typestore(Stores.ROS2_JAZZY), 1_750_000_000 * 10**9, 10**7
COMMANDS = "/effort_controller/commands"


def make(kind, *fields):
    return STORE.types[kind.replace("/", "/msg/") if "/msg/" not in kind else kind](*fields)


def header(stamp):
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp, 10**9)), "map")


def joints(stamp, names, position=(), velocity=(), effort=()):
    return make(JOINTS, header(stamp), list(names), *(np.array(part, float) for part in (position, velocity, effort)))


def numbers(values, label=""):
    layout = make("std_msgs/MultiArrayLayout", [make("std_msgs/MultiArrayDimension", label, 1, 1)] * bool(label), 0)
    return make(NUMBERS, layout, np.array(values, float))


def serialised(message, **options):
    return bytes(STORE.serialize_cdr(message, message.__msgtype__, **options))


def rig(swing, stamp=lambda k: k * TICK, logged=lambda k: UNIX + 3 * k * TICK):
    """Rows of (topic, bag time, message), from a simulator that runs at a third of the wall clock's pace."""
    for k, (state, effort) in enumerate(zip(swing.states, swing.efforts, strict=True)):
        yield "/joint_states", logged(k), joints(stamp(k), ["cart", "pole"], state[:2], state[2:])
        yield COMMANDS, logged(k), numbers([effort])


def write(folder, rows, storage="MCAP", compression="NONE"):
    writer, connections = Writer(folder, version=9, storage_plugin=StoragePlugin[storage]), {}
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        for topic, logged, message in rows:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=STORE)
            writer.write(connections[topic], logged, serialised(message))
    return folder


def write_mcap(path, rows, **options):
    with path.open("wb") as file:
        writer, channels = mcap.writer.Writer(file, **options), {}
        writer.start(profile="ros2")
        for topic, logged, message in rows:
            if topic not in channels:
                schema = writer.register_schema(message.__msgtype__, "ros2msg", b"")
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], logged, serialised(message), logged)
        writer.finish()
    return path


@pytest.mark.parametrize("compression", ["NONE", "FILE", "MESSAGE"])
@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_bag_is_read_as_a_folder_or_a_file(storage, compression, tmp_path, swing, load, said):
    bag = write(tmp_path / "bag", rig(swing), storage, compression).rename(tmp_path / "a bag #1")
    swing.matches(*load(bag))
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    swing.matches(*load(file))
    assert said == [] and list(bag.iterdir()) == [file]


def test_split_files_are_joined_in_order_and_a_missing_one_is_reported(tmp_path, swing, load, said):
    rows = list(rig(swing))
    for part in range(13):
        write_mcap(tmp_path / f"bag_{part}.mcap", rows[50 * part : 50 * part + 50])
    swing.matches(*load(tmp_path))
    (tmp_path / "bag_4.mcap").unlink()
    (tmp_path / "metadata.yaml").write_text("rosbag2_bagfile_information: {relative_file_paths: [bag_4.mcap]}")
    before, after = load(tmp_path)
    swing.matches(before, 0, 99)
    swing.matches(after, 125, 300)
    assert "missing: bag_4.mcap" in said[0]


@pytest.mark.parametrize(
    "options",
    [
        {"compression": mcap.writer.CompressionType.NONE},
        {"compression": mcap.writer.CompressionType.LZ4, "chunk_size": 2000},
        {"compression": mcap.writer.CompressionType.ZSTD, "chunk_size": 2000},
        {"use_chunking": False},
        None,
    ],
    ids=["one chunk", "lz4", "zstd", "no chunks", "sqlite3"],
)
def test_a_bag_cut_anywhere_gives_its_intact_part(options, tmp_path, swing, load, said):
    if options:
        path = write_mcap(tmp_path / "bag.mcap", rig(swing), **options)
    else:
        (path,) = write(tmp_path / "bag", rig(swing), "SQLITE3").glob("*.db3")
    whole, lengths = path.read_bytes(), []
    for size in np.linspace(0, 0.97 * len(whole), 25).astype(int):
        path.write_bytes(whole[:size])
        said.clear()
        try:
            (segment,) = load(path)
        except InputError as error:
            assert not lengths and "cut short" in f"{error} {said}"
            continue
        lengths.append(len(segment.inputs))
        swing.matches(segment, 0, lengths[-1])
        assert lengths[-1] == 300 or "cut short" in said[0]
    assert len(lengths) > 12 and lengths == sorted(lengths) and lengths[-1] > 250


def test_a_chunk_that_fails_its_checksum_is_left_out(tmp_path, swing, load, said):
    path = write_mcap(tmp_path / "bag.mcap", rig(swing), compression=mcap.writer.CompressionType.NONE, chunk_size=4000)
    path.write_bytes(path.read_bytes().replace(swing.states[150, 0].tobytes(), np.float64(0.0424).tobytes()))
    before, after = load(path)
    swing.matches(before, 0, len(before.inputs))
    swing.matches(after, 300 - len(after.inputs), 300)
    assert "bag.mcap is damaged" in said[0]


def test_what_a_killed_recorder_left_in_its_log_is_read(tmp_path, swing, load):
    (path,) = write(tmp_path / "bag", rig(swing), "SQLITE3").glob("*.db3")
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages").fetchall()
        database.executescript("DELETE FROM messages; PRAGMA journal_mode = WAL; BEGIN")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        database.execute("COMMIT")
        killed = shutil.copytree(path.parent, tmp_path / "killed")
    swing.matches(*load(killed))


def test_joints_are_matched_by_name_across_messages(tmp_path, swing, load):
    rng, rows = np.random.default_rng(0), []
    for k, state in enumerate(swing.states):
        readings = {"slider": state[::2], "a": (7, 7), "b": (8, 8), "c": (9, 9), "d": (1, 1)}
        names = rng.permutation(list(readings)).tolist()
        for message in (
            joints(k * TICK, ["hinge"], [1 - state[1]]),
            joints(k * TICK, names, *zip(*map(readings.get, names), strict=True)),
        ):
            rows.append(("/rig/joint_states", UNIX + k * TICK, message))
        rows.append(("/drive", UNIX + k * TICK, numbers([0, swing.efforts[k]], str(k))))
    settings = {"joints": ["slider", "hinge"], "command_topic": "drive", "command_order": ["a", "slider"]}
    (segment,) = load(write(tmp_path / "bag", rows), settings | {"columns.pole.position": {"scale": -1, "offset": 1}})
    swing.states[:, 3] = np.nan
    swing.matches(segment)


def test_efforts_are_commands_only_when_the_user_says_so(tmp_path, swing, load):
    rows = [
        ("/joint_states", UNIX + k * TICK, joints(0, ["cart", "pole"], state[:2], state[2:], [swing.efforts[k], 0]))
        for k, state in enumerate(swing.states)
    ]
    bag = write(tmp_path / "bag", rows)
    with pytest.raises(InputError, match=r"data.effort_is_command.*/joint_states \(301 JointState\)"):
        load(bag)
    swing.matches(*load(bag, {"effort_is_command": True}))


@pytest.mark.parametrize("logged", [lambda k: UNIX + k * TICK, lambda k: k % 160 * TICK], ids=["Unix", "simulated"])
@pytest.mark.parametrize("stamped", [False, True])
def test_a_reset_of_the_simulation_splits_the_bag(logged, stamped, tmp_path, swing, load):
    rows = list(rig(swing, lambda k: k % 160 * TICK, logged))
    if stamped:
        rows[1::2] = [
            ("/applied", logged(k) + TICK // 3, joints(k % 160 * TICK, ["cart"], effort=[effort]))
            for k, effort in enumerate(swing.efforts)
        ]
    before, after = load(write_mcap(tmp_path / "bag.mcap", rows))
    swing.matches(before, 0, 159)
    swing.matches(after, 160, 300)


def test_a_command_holds_until_the_next_but_not_across_a_gap_or_its_timeout(tmp_path, swing, load, said):
    swing.efforts[:] = np.repeat(swing.efforts[::150], 150)[:301]
    rows = [row for index, row in enumerate(rig(swing)) if index % 2 == 0 or index % 300 == 1]
    path = write_mcap(tmp_path / "bag.mcap", rows[:-1])
    swing.matches(*load(path))
    assert "without a command" in said[0]
    assert [len(segment.inputs) for segment in load(path, {"command_timeout": 0.5})] == [50, 50]
    before, after = load(write_mcap(path, rows[:52] + rows[100:]))
    swing.matches(before, 0, 50)
    swing.matches(after, 150, 300)


def test_the_bag_of_a_lockstep_run_gives_its_trials_exactly_and_never_the_truth(tmp_path, swing, load):
    kinds = dict.fromkeys(("sim/truth", "state", "action", "applied", "joint_states"), JOINTS) | {"commands": NUMBERS}
    bag = BagWriter(tmp_path / "bag", [BagTopic(f"/rl_control/{name}", kind) for name, kind in kinds.items()])
    for k, state in enumerate(swing.states):
        stamp, other = (k + (60 if k <= 100 else 120)) * TICK, state + 1
        messages = {name: joints(stamp, ["cart", "pole"], other[:2], other[2:], [9, 9]) for name in list(kinds)[:3]}
        messages["joint_states"] = joints(stamp, ["cart", "pole"], state[:2], state[2:])
        if k not in (100, 300):
            messages |= {
                "commands": numbers([9], str(stamp)),
                "applied": joints(stamp, ["cart"], effort=[swing.efforts[k]]),
            }
        for place, (name, message) in enumerate(messages.items()):
            bag.write(f"/rl_control/{name}", UNIX + 10**5 * (6 * k + place) + 10**10 * (k > 100), serialised(message))
    bag.write("/rl_control/applied", UNIX + 10**11, serialised(joints(0, ["cart"], effort=[0])))
    bag.close()
    first, second = load(tmp_path / "bag", {"joints": ["slider", "hinge"], "columns.pole.position.offset": 3})
    np.testing.assert_array_equal(first.states, swing.states[:101])
    np.testing.assert_array_equal(first.inputs[:, 0], swing.efforts[:100])
    swing.matches(second, 101, 300)
    with pytest.raises(InputError, match="simulator's truth"):
        load(tmp_path / "bag", {"state_topic": "sim/truth"})


@pytest.mark.parametrize(
    ("frame", "simulated", "velocity"),
    [("usual", False, [0, 2, 0]), ("world", False, [2, 0, 0]), ("world", True, [0, 2, 0])],
)
def test_odometry_is_read_with_setpoints_that_are_on_another_clock(frame, simulated, velocity, tmp_path, load, said):
    rows, spread, left = [], np.zeros(36), make("geometry_msgs/Quaternion", 0, 0, 0.5**0.5, 0.5**0.5)
    for k in range(20):
        pose = make("geometry_msgs/Pose", make("geometry_msgs/Point", 1, k / 50, 3), left)
        twist = make("geometry_msgs/Twist", *(make("geometry_msgs/Vector3", x, 0, 0) for x in (2, 5)))
        parts = (
            make("geometry_msgs/PoseWithCovariance", pose, spread),
            make("geometry_msgs/TwistWithCovariance", twist, spread),
        )
        setpoint = make(VECTOR, header(UNIX + k * TICK), make("geometry_msgs/Vector3", k, 0, -1))
        rows.append(("/mavros/local_position/odom", UNIX + k * TICK, make(ODOMETRY, header(k * TICK), "base", *parts)))
        rows.append(("/mavros/setpoint_accel/accel", UNIX + k * TICK, setpoint))
    rows += [("/mavros/local_position/sim/truth", *rows[0][1:])] * simulated
    wanted = [Signal(name, "", "state") for name in ("x", "y", "z", "vx", "vy", "vz")]
    wanted += [Signal(f"a{axis}", "m/s^2", "input") for axis in "xyz"]
    (segment,) = load(write(tmp_path / "bag", rows), {"velocity_frame": frame}, wanted)
    np.testing.assert_allclose(segment.states, [[1, k / 50, 3, *velocity] for k in range(20)], atol=1e-12)
    np.testing.assert_array_equal(segment.inputs, [[k, 0, -1] for k in range(19)])
    assert "its bag times are used" in said[0]


def test_decoding_agrees_with_the_serialiser_for_any_padding_and_byte_order():
    rng, messages, expected = np.random.default_rng(1), [], []
    for k in range(200):
        names, values = rng.permutation(["j", "x" * (k % 9), "other"]).tolist(), rng.normal(size=(3, 3))
        message = joints(k * 123456789, names, values[0], values[1, : 3 * (k % 2)], values[2])
        messages.append(serialised(message, little_endian=k % 3 > 0))
        expected.append(values[:, names.index("j")] * [1, 1 if k % 2 else np.nan, 1])
    decoded = decode(JOINTS, [*messages, b"", messages[0][:-1]], ["j.position", "j.velocity", "j.effort"])
    np.testing.assert_array_equal(decoded.values[:200], expected)
    np.testing.assert_array_equal(decoded.stamps[:200], np.arange(200) * 123456789)
    assert decoded.broken == 2 and not decoded.present[200:].any()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"state_topic": "/joints"}, f"no topic '/joints'. Its topics: {COMMANDS} .*/joint_states"),
        ({"state_topic": COMMANDS}, "is std_msgs/msg/Float64MultiArray, but"),
        ({"joints": ["cart", "hinge"]}, "no joint 'hinge'; set data.joints from its joints: cart, pole"),
        ({"joints": ["cart"]}, "data.joints: needs"),
        ({"command_order": ["cart", "pole"]}, "have 1 numbers, not 2"),
        ({"effort_is_command": True}, "has no effort for 'cart'"),
    ],
)
def test_a_mapping_that_does_not_fit_is_refused_with_what_exists(settings, cause, tmp_path, swing, load):
    with pytest.raises(InputError, match=cause):
        load(write_mcap(tmp_path / "bag.mcap", rig(swing)), settings)


def test_commands_are_not_guessed(tmp_path, swing, load):
    rows = list(rig(swing))[:20]
    with pytest.raises(InputError, match=f"could be on {COMMANDS}, /other/commands"):
        load(write_mcap(tmp_path / "two.mcap", [*rows, ("/other/commands", UNIX, numbers([0]))]))
    with pytest.raises(InputError, match="no topic seems to hold the commands"):
        load(write_mcap(tmp_path / "servo.mcap", [(row[0].replace("effort", "position"), *row[1:]) for row in rows]))


def test_too_many_messages_are_refused(tmp_path, swing, load, monkeypatch):
    monkeypatch.setattr(signals, "MAX_SAMPLES", 300)
    with pytest.raises(InputError, match="limit of 300 messages on /joint_states"):
        load(write_mcap(tmp_path / "bag.mcap", rig(swing)))


def test_the_bags_of_rosbag2_are_refused_for_what_they_hold(shared, load):
    reasons = {"cdr_test": "4 Arrays", "multiple_files": "3177 String", "talker": "10 Log", "wbag": "804 String"}
    bags = sorted((shared / "bags" / "rosbag2").glob("*/*"))
    assert len(bags) == 9
    for bag in bags:
        with pytest.raises(InputError, match=reasons.get(bag.name, "holds no messages")):
            load(bag)


def test_a_users_bag_is_read_on_its_header_clock(shared, load):
    settings = {"joints": ["arm_1_link_joint", "arm_2_link_joint"], "effort_is_command": True}
    (segment,) = load(shared / "bags" / "abitobot_jointstate", settings, dt=0.05)
    assert len(segment.states) == 1866 and segment.inputs[0, 0] == pytest.approx(1.96098397)
