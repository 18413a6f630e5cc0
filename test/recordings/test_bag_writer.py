import pytest
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore

from rl_control.recordings import bag_writer
from rl_control.recordings.bag_writer import BagTopic, BagWriter, seal

STORE, STRING = get_typestore(Stores.ROS2_JAZZY), "std_msgs/msg/String"
TEXTS = [f"message {number}" for number in range(3000)]


def write(folder):
    writer = BagWriter(folder, [BagTopic("/quiet", STRING, latched=True), BagTopic("/text", STRING)])
    for stamp, text in enumerate(TEXTS, 1):
        writer.write("/text", stamp, bytes(STORE.serialize_cdr(STORE.types[STRING](text), STRING)))
    return writer


def test_a_split_bag_holds_every_message_and_each_topics_qos(tmp_path, monkeypatch, read_bag):
    monkeypatch.setattr(bag_writer, "SPLIT_BYTES", 20_000)
    write(tmp_path).close()
    assert len(list(tmp_path.glob("*.mcap"))) > 2
    assert [message.data for message in read_bag(tmp_path)["/text"]] == TEXTS
    with Reader(tmp_path) as reader:
        durability = {row.topic: row.ext.offered_qos_profiles[0].durability.name for row in reader.connections}
    assert durability == {"/quiet": "TRANSIENT_LOCAL", "/text": "VOLATILE"}


@pytest.mark.parametrize("share", [0.3, 0.61, 0.999])
def test_the_intact_part_of_a_cut_file_is_kept_and_the_loss_reported(tmp_path, read_bag, share):
    write(tmp_path).close()
    data = (tmp_path / "bag_0.mcap").read_bytes()
    (tmp_path / "bag_0.mcap").write_bytes(data[: int(share * len(data))])
    (report,) = seal(tmp_path)
    kept = [message.data for message in read_bag(tmp_path)["/text"]]
    assert kept == TEXTS[: len(kept)]
    assert len(kept) > (share - 0.15) * len(TEXTS)
    assert f"first {len(kept)} messages" in report


def test_an_empty_file_left_by_a_kill_does_not_spoil_the_bag(tmp_path, read_bag):
    (tmp_path / "bag_0.mcap").touch()
    write(tmp_path).close()
    assert len(read_bag(tmp_path)["/text"]) == len(TEXTS)
