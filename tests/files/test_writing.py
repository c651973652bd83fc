import csv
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
from cbexp.files.writing import write_chunks, write_table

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
    table = pd.DataFrame({cells[0]: cells})
    assert unescape(escape(table)).to_dict("list") == {cells[0]: cells}


def test_a_failure_leaves_the_old_file():
    def failing():
        yield TABLE
        raise RuntimeError

    Path("out.csv").write_text("old")
    with pytest.raises(RuntimeError):
        write_chunks(failing(), Path("out.csv"))
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("out.csv", "old")]


def test_an_input_or_an_unknown_format_is_refused():
    Path("in.csv").write_text("old")
    with pytest.raises(ConfigError, match="is an input"):
        write_table(TABLE, Path("in.csv").resolve(), inputs=[Path("in.csv")])
    with pytest.raises(ConfigError, match=r"one of \.csv"):
        write_table(TABLE, Path("out.pdf"))
