"""Columns that are worked on together give what each would give alone."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbexp.files import csv_lines
from cbexp.files.numbers import DECIMAL_MARK, parse_columns, parse_numbers

CELLS = ["1", "0.5", "0,5", "1,234", "1.234", "1.234,5", "1,234.5", "1.234.567", "<5", "inf", None]


@given(
    st.lists(st.lists(st.sampled_from(CELLS), min_size=3, max_size=3), min_size=2, max_size=4),
    st.sampled_from([".", ",", ".?", ",?"]),
)
def test_a_column_of_numbers_is_not_read_by_its_neighbours(columns, mark):
    table = pd.DataFrame(dict(enumerate(columns)), index=[2, 3, 7], dtype="str").assign(x=1.5)
    table.attrs[DECIMAL_MARK] = mark
    values, faults, owners = parse_columns([column for _, column in table.items()], mark)
    for place, (_, column) in enumerate(table.items()):
        alone, own_faults = parse_numbers(column)
        np.testing.assert_array_equal(values[place], alone)
        assert faults[owners == place].to_dict() == own_faults.to_dict()


def written(table: pd.DataFrame, separator: str) -> str:
    file = io.StringIO()
    csv_lines.write_delimited(table, file, separator)
    return file.getvalue()


@pytest.mark.parametrize("separator", [",", "\t"])
def test_text_is_written_as_pandas_writes_it(separator, monkeypatch):
    monkeypatch.setattr(csv_lines, "CELLS_AT_ONCE", 25)
    table = pd.DataFrame(
        {
            'a "b", c': ["x,y", 'say "x"', "two\nlines", "a\tb", None, "é"],
            "float": [0.1, -1e-5, 1e16, 3.0, np.nan, -np.inf],
            "single": np.array([0.1, 1, np.nan, 1e-8, 2.5, -3], np.float32),
            "nullable": pd.array([0.1, None, 1, 2, 1e22, 4], "Float64"),
            "whole": pd.array([1, None, -3, 2**60, 0, 5], "Int64"),
            "flag": pd.array([True, None, False, True, True, False], "boolean"),
            "plain flag": [True, False] * 3,
            "mixed": [1, "a", None, True, 2.5, ""],
            "day": pd.to_datetime(["2024-01-02", None] * 3),
            "level": pd.Categorical(["a", "b", None] * 2),
            "arrow": pd.array(["x,y", 'say "x"', None] * 2, pd.ArrowDtype(pa.string())),
            7: np.nan,
        }
    )
    for part in (table, table[:0], table[["float"]], table[["mixed"]]):
        assert written(part, separator) == part.to_csv(sep=separator, index=False)
