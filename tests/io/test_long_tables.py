"""A long table is read by pandas, and must give what a short one would, errors included."""

import numpy as np
import pandas as pd
import pytest

import ensokit as ek
from ensokit.io.tables import layout

DAYS = pd.date_range("1990-01-01", periods=6000)
VALUES = (np.random.default_rng(0).gamma(2, 9, DAYS.size) + 1).round(2)
LINES = [f"{day:%Y-%m-%d},0042,{value}" for day, value in zip(DAYS, VALUES, strict=True)]


@pytest.fixture
def read(tmp_path):
    def from_lines(lines, **options):
        (tmp_path / "mine.csv").write_text("\n".join(["A river", "date,station,flow", *lines]))
        return ek.read_outcome(tmp_path / "mine.csv", **options)

    return from_lines


def changed(line):
    return [*LINES[:3000], line, *LINES[3001:]]


def test_the_body_is_not_split_in_python(read, monkeypatch):
    monkeypatch.setattr(layout, "text_sheet", None)
    flow = read([*LINES, "", "Source: the office"])
    assert flow["place"].item() == "0042"
    np.testing.assert_array_equal(flow[:, 0], VALUES)


@pytest.mark.parametrize("line", ["", "# a remark", "date,station,flow", "Total,,123", ",,"])
def test_a_line_among_the_records_loses_none(read, line):
    np.testing.assert_array_equal(read([*LINES[:3000], line, *LINES[3000:]])[:, 0], VALUES)


def test_long_prose_after_the_records_loses_none(read):
    np.testing.assert_array_equal(read([*LINES, *["# a remark, at length"] * 900])[:, 0], VALUES)


@pytest.mark.parametrize(("cell", "value"), [("---", np.nan), ('"1,234.5"', 1234.5), ("7*", 7)])
def test_a_cell_that_pandas_cannot_read(read, cell, value):
    flow = read(changed(f"{DAYS[3000]:%Y-%m-%d},0042,{cell}"))
    np.testing.assert_array_equal(flow[2999:3002, 0], [VALUES[2999], value, VALUES[3001]])


@pytest.mark.parametrize(
    "line",
    [
        "1998-03-20,0042,oops",
        "1998-03-20,0042,inf",
        "1998-03-20,0042,1,5",
        "1998-13-45,0042,1",
        "1998-03-19,0042,1",
    ],
)
def test_a_mistake_names_its_line(read, line):
    with pytest.raises(ek.InputError, match="line 3003"):
        read(changed(line))
