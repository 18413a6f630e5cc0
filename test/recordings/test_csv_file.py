import re
from datetime import datetime, timedelta

import numpy as np
import pytest

from rl_control.core.errors import InputError
from rl_control.recordings import csv_file, signals


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


def decimal_commas(text):
    return re.sub(r"(?<=\d)\.", ",", text.replace(",", ";"))


quoted = each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(",")))
FORMS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "aligned with spaces": lambda text: "# " + text.replace(",", "   "),
    "decimal commas": decimal_commas,
    "quoted decimal commas": lambda text: re.sub(r"(?<=\d)\.", ",", quoted(text)),
    "quotes": quoted,
    "spaces": lambda text: text.replace(",", " , "),
    "title": lambda text: "Rig 2, time of test: 14:05\ntime,14:05\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n") + ",,,,,\n  \n",
    "reversed columns": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "capitals": header(str.upper),
    "units row": header(lambda line: line + "\ns,m,rad,m/s,rad/s,N"),
    "a text column": each_line(lambda line: '"a, b",' + line),
    "trailing separator": each_line(lambda line: line + ","),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "typographic minus": lambda text: text.replace(",-", ",\u2212"),
    "a cut last line": lambda text: text + "3.01,0.2",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_as_a_clean_one(form, table, swing, load):
    path = table(swing.rows)
    path.write_bytes(FORMS[form](path.read_text()).encode())
    (segment,) = load(path)
    np.testing.assert_array_equal(segment.states, swing.states)
    np.testing.assert_array_equal(segment.inputs[:, 0], swing.efforts[:-1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_units_in_the_header_are_honoured_in_any_encoding(encoding, table, swing, load):
    names = (
        "Time [µs]",
        "cart.position (mm)",
        "pole.position [°]",
        "cart.velocity",
        "pole.velocity [rpm]",
        "cart.effort",
    )
    path = table(swing.rows * [1e6, 1e3, 180 / np.pi, 1, 30 / np.pi, 1], names)
    path.write_text(path.read_text("utf-8"), encoding)
    swing.matches(*load(path))


def test_columns_units_signs_and_offsets_are_mapped(table, swing, load):
    rows = swing.rows * [1e3, 1, -180 / np.pi, 1, 1, 0.5] + [1.75e12, 0, 90, 0, 0, 0]
    path = table(rows, ("ms", "cart.position", "angle", "cart.velocity", "pole.velocity", "amperes"))
    angle = {"name": "angle", "unit": "deg", "scale": -1, "offset": 90}
    mapping = {
        "time": {"name": "ms", "unit": "ms"},
        "pole.position": angle,
        "cart.effort": {"name": "amperes", "scale": 2},
    }
    swing.matches(*load(path, {f"columns.{signal}": column for signal, column in mapping.items()}))


def test_times_may_be_dates(table, swing, load):
    path, noon = table(swing.rows), datetime(2025, 3, 1, 12)
    path.write_text(re.sub(r"(?m)^[\d.]+", lambda t: str(noon + timedelta(seconds=float(t[0]))), path.read_text()))
    swing.matches(*load(path))


def test_blocks_are_joined_and_a_garbled_line_is_dropped_by_number(table, swing, load, said, monkeypatch):
    monkeypatch.setattr(csv_file, "_BLOCK", 2000)
    path = table(swing.rows)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([*lines[:250], '2.485,0."1\n', *lines[250:]]))
    swing.matches(*load(path))
    assert "line 251" in said[0]


def test_a_number_cut_at_the_end_of_the_file_is_not_believed(table, swing, load, said):
    path = table(swing.rows[:, [0, 5, 1, 2]], ("time", "cart.effort", "cart.position", "pole.position"))
    path.write_text(path.read_text()[:-7])
    (segment,) = load(path)
    np.testing.assert_array_equal(segment.states[:, :2], swing.states[:-1, :2])
    assert np.isnan(segment.states[:, 2:]).all()
    assert "cut short" in said[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: "", "the file is empty"),
        (lambda text: text.partition("\n")[0], "no rows of numbers"),
        (lambda text: text.partition("\n")[2], "add a header row"),
        (lambda text: "PK\3\4\0\0" + text, "export it as CSV"),
        (lambda text: text.replace("cart.effort", "F"), r"data.columns.cart.effort.name .* pole.velocity, F$"),
        (lambda text: text.replace("cart.velocity", "time"), "columns 1 and 4 are both called 'time'"),
        (lambda text: re.sub(r"(?<=\d)\.", ",", text), "line 2, with 12 .are commas both"),
        (lambda text: text.replace(",", ";").replace("2.5;", "2,500;"), "decimal points .* commas .'2,500' at line"),
        (lambda text: re.sub(r"-([\d.]+)\n", r"(\1)\n", text), r"'cart.effort' that are not numbers.*'\("),
        (header(lambda line: line.replace("pole.position", "pole.position [counts]")), "from 'counts' to rad"),
        (lambda text: re.sub(r"(?m)^(\d\.\d)\d", r"\1", text), "too few digits"),
        (lambda text: re.sub(r"(?m)^([\d.]+)", r"\1e3", text), "data.columns.time.unit"),
        (lambda text: re.sub(r"(?m)^(\d)", r"4.3.2026 10:00:0\1", text), "not numbers or ISO 8601 dates"),
        (lambda text: re.sub(r"(?m)^(\d)", r"-\1", text), "time runs backwards"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(change, cause, table, swing, load):
    path = table(swing.rows)
    path.write_text(change(path.read_text()))
    with pytest.raises(InputError, match=f"log.csv: .*{cause}"):
        load(path)


def test_a_dash_in_the_row_of_units_leaves_the_headers_unit(tmp_path, load):
    rows = "".join(f"{step / 100},0,90,0\n" for step in range(5))
    (tmp_path / "log.csv").write_text("time,cart.position,pole.position (deg),cart.effort\ns,m,-,N\n" + rows)
    assert load(tmp_path / "log.csv")[0].states[0, 1] == pytest.approx(np.pi / 2)


def test_a_nul_in_a_column_of_text_does_no_harm(tmp_path, load):
    rows = "".join(f"{step / 100},0,1,{step},ok\0\n" for step in range(5))
    (tmp_path / "log.csv").write_text("time,cart.position,pole.position,cart.effort,note\n" + rows)
    assert load(tmp_path / "log.csv")[0].inputs[:, 0].tolist() == [0, 1, 2, 3]


def test_an_optional_column_that_was_named_must_exist(table, swing, load):
    with pytest.raises(InputError, match="no column 'speed'"):
        load(table(swing.rows), {"columns.cart.velocity.name": "speed"})


def test_too_many_rows_are_refused_before_any_is_parsed(tmp_path, load):
    (tmp_path / "long.csv").write_bytes(b"\n" * (signals.MAX_SAMPLES + 1000))
    with pytest.raises(InputError, match="limit of 15,000,000 rows"):
        load(tmp_path / "long.csv")
