"""Whatever a file holds, it gives sound segments or an InputError; and limits hold before memory runs out."""

import csv
import io
import sqlite3
from contextlib import closing

import mcap.writer
import numpy as np
import pytest
import zstandard
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from rl_control.core.errors import InputError
from rl_control.recordings import bag_files, storage
from rl_control.recordings.cdr import JOINTS, NUMBER, WALKS, decode

SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture],  # each example writes its file anew
)
STORE = get_typestore(Stores.ROS2_JAZZY)
NAMES = "time", "cart.position", "pole.position", "cart.effort"
TYPOS = [b"", *(bytes([byte]) for byte in b'\n\r\t ,;"#-.e9\0\xff'), b"nan", b"inf", b"1e308", b"-1e308", b"[ms]"]
pytestmark = pytest.mark.filterwarnings("error", "ignore:Generating overly large repr")  # it would hide a failure


def edits(pieces):
    return st.lists(st.tuples(st.integers(0, 2**16), st.integers(0, 8), pieces), min_size=1, max_size=4)


def sound_or_refused(load, path):
    try:
        segments = load(path)
    except InputError as error:
        assert str(error).startswith(f"{path}: ")
        return
    assert segments
    for segment in segments:
        assert len(segment.states) == len(segment.inputs) + 1 > 1
        assert np.isfinite(segment.states[:, :2]).all() and np.isfinite(segment.inputs).all()


def messages(count=12):
    types = STORE.types
    for step in range(count):
        header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](1, step * 10**7), "")
        state = types[JOINTS](header, ["cart", "pole"], np.array([0.01, 0.02]) * step, np.zeros(0), np.zeros(0))
        yield "/joint_states", JOINTS, step * 10**7, bytes(STORE.serialize_cdr(state, JOINTS))
        yield "/commands", NUMBER, step * 10**7, bytes(STORE.serialize_cdr(types[NUMBER](0.5 * step), NUMBER))


def as_mcap(rows, **options):
    writer, channels = mcap.writer.Writer(file := io.BytesIO(), **options), {}
    writer.start(profile="ros2")
    for topic, kind, logged, data in rows:
        if topic not in channels:
            channels[topic] = writer.register_channel(topic, "cdr", writer.register_schema(kind, "ros2msg", b""))
        writer.add_message(channels[topic], logged, data, logged)
    writer.finish()
    return file.getvalue()


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sqlite") / "bag"
    with Writer(folder, version=9, storage_plugin=StoragePlugin.SQLITE3) as writer:
        kinds = {topic: kind for topic, kind, *_ in messages(1)}
        connections = {topic: writer.add_connection(topic, kind, typestore=STORE) for topic, kind in kinds.items()}
        for topic, _, logged, data in messages():
            writer.write(connections[topic], logged, data)
    return {
        "loose.mcap": as_mcap(messages(), use_chunking=False),
        "chunks.mcap": as_mcap(messages(), chunk_size=500, enable_crcs=False),
        "bag.db3": (folder / "bag.db3").read_bytes(),
    }


@SEEDED
@given(
    rows=st.lists(st.tuples(st.floats(-1e6, 1e6), st.floats(-1.5, 1.5), st.floats(-1e6, 1e6)), min_size=2, max_size=8),
    order=st.permutations(range(4)),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", " ."]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_table_is_read_back_exactly(rows, order, marks, quoting, ending, encoding, tmp_path, load):
    cells = [[repr(value).replace(".", marks[1]) for value in (step / 100, *row)] for step, row in enumerate(rows)]
    with (tmp_path / "log.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=marks[0], quoting=quoting, lineterminator=ending)
        writer.writerows([line[place] for place in order] for line in [NAMES, *cells])
    (segment,) = load(tmp_path / "log.csv")
    np.testing.assert_array_equal(segment.states[:, :2], np.array(rows)[:, :2])
    np.testing.assert_array_equal(segment.inputs[:, 0], np.array(rows)[:-1, 2])


@SEEDED
@given(changes=edits(st.sampled_from(TYPOS)))
@example(changes=[(23591, 4, b"1e308")])  # as a time
def test_a_garbled_table_is_sound_or_refused(changes, tmp_path, load):
    data = "\n".join([",".join(NAMES), *(f"{k / 100},{k / 50},{k / 8},{k % 3}" for k in range(16)), ""]).encode()
    for place, length, typo in changes:
        data = data[: place % len(data)] + typo + data[place % len(data) + length :]
    (tmp_path / "log.csv").write_bytes(data)
    sound_or_refused(load, tmp_path / "log.csv")


@pytest.mark.parametrize("name", ["loose.mcap", "chunks.mcap", "bag.db3"])
@SEEDED
@given(changes=edits(st.integers(0, 255)))
def test_a_garbled_bag_is_sound_or_refused(name, changes, bags, tmp_path, load):
    data = np.frombuffer(bags[name], np.uint8).copy()
    used = np.flatnonzero(data)  # most of an sqlite3 file is padding
    for place, length, byte in changes:
        data[used[place % len(used)] :][: length + 1] = byte
    (tmp_path / name).write_bytes(data.tobytes())
    sound_or_refused(load, tmp_path / name)


@pytest.mark.parametrize("name", [None, b"/joint_states"])
def test_a_topic_whose_name_is_not_text_is_damage(name, bags, tmp_path, load):
    (path := tmp_path / "bag.db3").write_bytes(bags["bag.db3"].replace(b"name TEXT NOT NULL", b"name TEXT         "))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE topics SET name = ?", (name,))
    with pytest.raises(InputError, match="is damaged"):
        load(path)


def test_the_bags_are_sound_until_garbled(bags, tmp_path, load):
    for name, data in bags.items():
        (tmp_path / name).write_bytes(data)
        np.testing.assert_allclose(load(tmp_path / name)[0].inputs[:, 0], 0.5 * np.arange(11))


@SEEDED
@given(
    st.sampled_from(list(WALKS)), st.lists(st.binary(max_size=40).map(b"\0\1\0\0".__add__) | st.binary(), min_size=1)
)
def test_any_bytes_are_decoded_or_counted_as_broken(kind, blobs):
    decoded = decode(kind, blobs, ["0"])
    assert decoded.present.sum() + decoded.broken <= len(blobs) == len(decoded.values)


@pytest.mark.parametrize("name", ["chunks.mcap", "file.mcap.zstd", "messages.mcap"])
def test_a_decompression_bomb_is_refused(name, tmp_path, load, monkeypatch):
    for module in (storage, bag_files):
        monkeypatch.setattr(module, "FREELY_UNPACKED", 2**20)
    squeeze = zstandard.compress if name == "messages.mcap" else bytes
    rows = [*((*row[:3], squeeze(row[3] + bytes(2**21))) for row in messages(2))]
    data = as_mcap(rows, use_chunking=name == "chunks.mcap")
    (tmp_path / name).write_bytes(zstandard.compress(data) if name.endswith("zstd") else data)
    with pytest.raises(InputError, match=r"unpacks? to more than the limit"):
        load(tmp_path / name)


@pytest.mark.parametrize("unit", ["9**9**9", "m^9^9^9", "min**999999999", "(9*9)^99999999", "m" * 5000])
def test_a_unit_that_would_take_for_ever_is_refused(unit, table, swing, load):
    with pytest.raises(InputError, match=r"cannot convert cart\.position"):
        load(table(swing.rows), {"columns.cart.position.unit": unit})


@pytest.mark.parametrize("unit", ["kg*m/s^2", "kg m s**-2", "kg·m/s²"])
def test_units_may_have_small_powers(unit, table, swing, load):
    swing.matches(*load(table(swing.rows), {"columns.cart.effort.unit": unit}))


def test_a_file_without_lines_is_refused(tmp_path, load):
    (tmp_path / "log.csv").write_bytes(b"1," * 200_000)
    with pytest.raises(InputError, match="a line is longer than the limit"):
        load(tmp_path / "log.csv")
