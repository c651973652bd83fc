import csv
import datetime
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbexp.errors import ConfigError
from cbexp.files.formulas import escape, unescape
from cbexp.files.numbers import numbers
from cbexp.files.tables import read_table
from cbexp.files.writing import output_folder, write_chunks, write_table

TEXTS = ["=1+1", "@SUM(A1)", "-2+3", "'=x", "-1.5", 'a,"b"\nc', "é"]
TABLE = pd.DataFrame({"=name": TEXTS, "value": [-0.1, None, 1e-9, 2, 3, 4, 5]})


@pytest.mark.parametrize("form", ["csv", "tsv", "csv.gz", "xlsx", "parquet"])
def test_a_table_written_in_pieces_reads_back_unchanged(form):
    path = Path(f"out.{form}")
    write_chunks([TABLE[:0], TABLE[:3], TABLE[3:]], path)
    table = read_table(path)
    assert list(table["=name"]) == TEXTS
    assert numbers(table["value"], path).reset_index(drop=True).equals(TABLE["value"])


def test_json_is_one_array_of_records():
    write_chunks([TABLE[:0], TABLE[:1], TABLE[1:2]], Path("out.json"))
    assert json.loads(Path("out.json").read_text()) == [
        {"=name": "=1+1", "value": -0.1},
        {"=name": "@SUM(A1)", "value": None},
    ]


def test_text_never_becomes_a_formula_and_negative_numbers_stay_numbers():
    write_table(TABLE, Path("out.csv"))
    with Path("out.csv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert [row[0] for row in rows[:6]] == ["'=name", "'=1+1", "'@SUM(A1)", "'-2+3", "''=x", "-1.5"]
    assert rows[1][1] == "-0.1"
    write_table(TABLE, Path("out.xlsx"))
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert sheet["B2"].value == -0.1


@given(st.lists(st.text("'=+-@\t1.ea", max_size=5), min_size=1))
def test_unescaping_undoes_escaping(cells):
    escaped = escape(pd.Series(cells))
    assert unescape(escaped.to_frame(escaped[0])).to_dict("list") == {cells[0]: cells}


def test_a_failure_leaves_the_old_file():
    def failing():
        yield TABLE
        raise RuntimeError

    Path("out.csv").write_text("old")
    with pytest.raises(RuntimeError):
        write_chunks(failing(), Path("out.csv"))
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("out.csv", "old")]


def test_a_folder_of_results_is_left_as_it_was_if_one_would_replace_the_input():
    source = Path("out/tables/in.md")
    source.parent.mkdir(parents=True)
    source.write_text("old")
    with (
        pytest.raises(ConfigError, match="is an input"),
        output_folder(Path("out"), [source]) as scratch,
    ):
        write_table(TABLE, scratch / "a.csv")
        (scratch / "tables").mkdir()
        (scratch / "tables/in.md").write_text("new")
    assert [path.read_text() for path in Path("out").rglob("*.*")] == ["old"]


def test_an_unknown_format_is_refused():
    with pytest.raises(ConfigError, match=r"one of \.csv"):
        write_table(TABLE, Path("out.pdf"))


@pytest.mark.parametrize("name", ["in.csv", "new/../in.csv", "soft.csv", "hard.csv", "here/in.csv"])
def test_an_input_is_refused_as_the_output_by_any_of_its_names(name):
    source = Path("in.csv").resolve()
    source.write_text("old")
    Path("soft.csv").symlink_to(source)
    Path("hard.csv").hardlink_to(source)
    Path("here").symlink_to(".")
    for output, read in [(Path(name), source), (source, Path(name).resolve())]:
        with pytest.raises(ConfigError, match="is an input"):
            write_table(TABLE, output, inputs=[read])
    assert source.read_text() == "old"


@pytest.mark.parametrize("form", ["csv", "json", "xlsx", "parquet"])
def test_any_column_of_a_parquet_input_can_be_written(form):
    columns = {
        "time": pd.to_datetime([None, "2024-03-01"], utc=True),
        "day": [None, datetime.date(2024, 3, 1)],
        "list": [None, [1, 2]],
        "flag": [None, True],
        "text": [None, "a\x01\uffff"],
        "ratio": [1.0, float("inf")],
    }
    pd.DataFrame(columns).to_parquet("in.parquet")
    table = read_table(Path("in.parquet"))
    write_chunks([table[:1], table[1:]], Path(f"out.{form}"))
    back = pd.read_json("out.json") if form == "json" else read_table(Path(f"out.{form}"))
    assert back[["day", "list"]].iloc[1].tolist() == ["2024-03-01", "[1 2]"]
