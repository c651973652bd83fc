import csv
import gzip
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbexp.errors import InputError
from cbexp.files import bgzf, limits, tables
from cbexp.files.columns import find_column, require_column
from cbexp.files.numbers import numbers
from cbexp.files.tables import read_chunks, read_table


def saved(content, name="table.csv"):
    path = Path(name)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("id,age,dose\n007,41,0.5\nb,,-1.25\n", [2, 3]),
        ("\ufeffid,age,dose\r\n007,41,0.5\r\nb,NA,-1.25", [2, 3]),
        ("id,age,dose\r007,41,0.5\rb,.,-1.25\r", [2, 3]),
        ("id;age;dose\n007;41;0,5\nb;;-1,25\n", [2, 3]),
        ("sep=;\nid;age;dose\n007;41;0,5\nb;;-1,25\n", [3, 4]),
        ("id\tage\tdose\t\n007\t41\t0,5\t\nb\t\t-1,25\t\n", [2, 3]),
        ("Our cohort,,\n,,\nid,age,dose\n007,41,0.5\n\n,,\nb,,-1.25\n\n", [4, 7]),
        ("Exported,today\n\nid,age,dose\n007,41,0.5\nb,-,-1.25\n", [4, 5]),
        (' id , age ,dose\n "007" , 41\u00a0, 0.5 \nb,,−1.25\n', [2, 3]),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content, rows):
    table = read_table(saved(content))
    assert list(table.columns) == ["id", "age", "dose"]
    assert list(table.index) == rows
    assert list(table["id"]) == ["007", "b"]
    assert list(numbers(table["dose"], "f")) == [0.5, -1.25]
    assert list(numbers(table["age"], "f").fillna(-9)) == [41, -9]


def test_gzip_workbook_and_parquet_agree():
    workbook = openpyxl.Workbook()
    for row in [[], ["A title"], [], ["id", "position"], ["a", 2604690], ["b", None]]:
        workbook.active.append(row)
    workbook.save("table.xlsx")
    positions = pd.array([2604690, None], dtype="Int64")
    pd.DataFrame({"id": [" a", "b"], "position": positions}).to_parquet("table.parquet")
    saved(gzip.compress(b"id\tposition\na\t2604690\nb\n"), "table.tsv.gz")
    for name, rows in {"xlsx": [5, 6], "parquet": [1, 2], "tsv.gz": [2, 3]}.items():
        table = read_table(Path(f"table.{name}"))
        assert table.astype("str").fillna("").to_numpy().tolist() == [["a", "2604690"], ["b", ""]]
        assert list(table.index) == rows


def test_an_expected_name_tells_the_header_from_a_title_of_equal_width():
    table = read_table(saved("Our list\nVariant\nKCNQ1:G316A\n"), expect=["variant"])
    assert table.to_dict() == {"Variant": {3: "KCNQ1:G316A"}}


def test_the_sheet_with_the_data_is_read_and_not_its_cover(caplog):
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"Read me": list("abcd")}).to_excel(book, sheet_name="cover", index=False)
        pd.DataFrame({"Variant": ["x"]}).to_excel(book, sheet_name="data", index=False)
    assert list(read_table(Path("a.xlsx"), expect=["variant"])["Variant"]) == ["x"]
    assert "Only 'data' is read" in caplog.text


def test_chunks_keep_row_numbers(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 200)
    monkeypatch.setattr(tables, "_LEAST_ROWS", 1)
    chunks = list(read_chunks(saved("a,b\n" + "".join(f"{i},x\n" for i in range(2, 9)))))
    assert len(chunks) == 4
    assert [int(a) for chunk in chunks for a in chunk["a"]] == list(pd.concat(chunks).index)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "a.csv is empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "a.csv", "a.csv, row 3: 3 cells under a header of 2"),
        ('a,b\n1,"2\n3,4\n', "a.csv", "row 2: a quotation mark is never closed"),
        ("a,b\né,2\n".encode("cp1252"), "a.csv", "not UTF-8"),
        ("a,b\n".encode("utf-16-le"), "a.csv", "Save it as UTF-8"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-9], "a.csv.gz", "Cannot read a.csv.gz"),
        ('a\tb\n1\t"\n2\t"\n3\tx\n', "a.tsv", "row 2: a quotation mark is never closed"),
        (bgzf.compress(b"a,b\n1,2\n"), "a.csv.gz", "is cut off"),
        ("a,b\n", "a.xlsx", "as an Excel workbook"),
        ("a,b\n", "a.parquet", "as Parquet"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(content, name, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content, name))


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_BYTES", "MAX_LINE"])
def test_a_table_past_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="over the limit of 2 "):
        read_table(saved(gzip.compress(b"a,b,c\n" * 9), "a.csv.gz"))


def test_a_workbook_is_measured_by_its_filled_cells_before_it_is_loaded():
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["A2"] = "x"
    workbook.active["XFD1048576"].number_format = "0.0"
    workbook.save("a.xlsx")
    assert read_table(Path("a.xlsx")).shape == (1, 1)
    workbook.active["XFD1048576"] = "x"
    workbook.save("a.xlsx")
    with pytest.raises(InputError, match="reaches cell XFD1048576"):
        read_table(Path("a.xlsx"))


def test_blank_rows_and_a_long_preamble_count_towards_no_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2000)
    table = read_table(saved('##"\n' * 1500 + "a,b\n1,2\n" + ",\n" * 5000 + "3,4\n"))
    assert table["b"].to_dict() == {1502: "2", 6503: "4"}


def test_a_workbooks_merged_and_error_cells_are_not_taken_for_gaps():
    workbook = openpyxl.Workbook()
    for row in [[], ["family", "dose"], ["F1", "#REF!"], [None, "#N/A"], [None, 2]]:
        workbook.active.append([None, *row])
    workbook.active.merge_cells("B3:B4")
    workbook.save("a.xlsx")
    table = read_table(Path("a.xlsx"))
    assert table["family"].dropna().to_dict() == {3: "F1", 4: "F1"}
    with pytest.raises(InputError, match=r"row 3: dose '#REF!' is not a finite number\.$"):
        numbers(table["dose"], "f")


def test_a_table_that_goes_on_in_another_sheet_is_refused():
    with pd.ExcelWriter("a.xlsx") as book:
        for sheet in ("cases", "controls"):
            pd.DataFrame({"label": [sheet]}).to_excel(book, sheet_name=sheet, index=False)
    with pytest.raises(InputError, match="same columns in the sheets cases, controls"):
        read_table(Path("a.xlsx"), expect=["label"])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b\n0,5;7,594\n", 7.594),
        ("a\tb\n0,05\t7,594\n", 7.594),
        ("QTc\tb\n443,5\t7.594\n", None),
        ("AD\tb\n10,12\t7.594\n3,4\t0.25\n", 7.594),
        ("a;b\n0,5;7.594\n1;2.604.690\n", 7594),
        ("AD\tb\n10,12\t7,594\n", None),
        ('drugs,b\n"1,3","7,594"\n', None),
        ("a\tb\n0,5\t7.594\n1\t900\n", None),
        ("a\tb\n0,05\t7.594\n", None),
        ("a,b\n0.5,7.594\n1,1.234.567\n", None),
        ("a;b\n0,5;7,594\n1;2,604,690\n", None),
        ("a;b\n0.5;7.594\n", 7.594),
        ("a\tb\tc\n0.5\t7.594\t12,25\n", 7.594),
        ("a;b\n0,5;7.594\n", None),
        ("a;b\n0.5;7,594\n", None),
        ("a;b\nx;7,594\ny;0.5\n", None),
        ("icd;b\n425.4;7.594\n425.1;900\n", None),
        ("a;b\nx;7.594\ny;0.5\nz;900\n", 7.594),
    ],
)
def test_the_files_other_numbers_tell_a_fraction_from_thousands(content, expected):
    column = read_table(saved(content))["b"]
    if expected:
        assert numbers(column, "f").iloc[0] == expected
    else:
        with pytest.raises(InputError, match="could be thousands or a fraction"):
            numbers(column, "f")


def test_a_row_of_only_an_escaped_tab_is_blank():
    assert read_table(saved("a,b\n'\t,\n1,2\n")).to_dict() == {"a": {3: "1"}, "b": {3: "2"}}


@given(st.text("ab1,;\t\"'\n\r #.", max_size=40))
def test_any_text_gives_a_table_or_an_input_error(content):
    try:
        table = read_table(saved(content))
    except InputError:
        return
    assert table.columns.is_unique
    assert table.index.is_monotonic_increasing
    assert table.notna().any(axis=1).all()


@given(
    st.lists(st.lists(st.text('a1,;"\n é', max_size=4), min_size=2, max_size=2), max_size=4),
    st.sampled_from(",;"),
)
def test_what_the_csv_module_writes_is_read_back(rows, separator):
    rows = [["name", "x", "y"], *([f"row {n}", *row] for n, row in enumerate(rows))]
    with Path("a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    table = read_table(Path("a.csv"), expect=["name"]).fillna("")
    assert [list(table), *table.to_numpy().tolist()] == [list(map(str.strip, row)) for row in rows]


def test_columns_are_found_whatever_their_case_unless_two_fit():
    table = read_table(saved("#Gene Symbol,AGE,age,x,x,y,y\nA,1,2,3,4,5,5\n"))
    assert find_column(table, "gene", "gene_symbol") == "#Gene Symbol"
    assert [find_column(table, name) for name in ("age", "y", "z")] == ["age", "y", None]
    for name in ("Age", "x"):
        with pytest.raises(InputError, match="several columns"):
            find_column(table, name)
    with pytest.raises(InputError, match=r"f has no column sex\. It has: #Gene Symbol, AGE"):
        require_column(table, "sex", source="f")


@pytest.mark.parametrize(
    ("name", "ending"),
    [("CHD", "mean TenYearCHD?"), ("ten_yaer_chd", "mean TenYearCHD?"), ("lab", "9 more.")],
)
def test_a_missing_column_is_guessed_if_only_one_is_like_it(name, ending):
    table = pd.DataFrame(columns=[*(f"lab_result{number}" for number in range(20)), "TenYearCHD"])
    with pytest.raises(InputError) as error:
        require_column(table, name, source="f")
    assert str(error.value).endswith(ending)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1,234", "2,604,690"], [1234, 2604690]),
        (["2.604.690", "1.234,5", "12\u00a0345"], [2604690, 1234.5, 12345]),
        (["1.234,5", "7.594"], [1234.5, 7594]),
        (["1,234.5", "7,594", "7.594"], [1234.5, 7594, 7.594]),
        (["2.604.690", "900"], [2604690, 900]),
        (["2.604.690", "7.594"], "row 1: x '7.594' could be thousands"),
        (["0.512", "1.234.567"], "row 1: x '1.234.567' could be thousands"),
        (["0.5", "0,5", "1,234"], "row 2: x '1,234' could be thousands"),
        (["1e-3", "+2"], [0.001, 2]),
        (["1,234", "7"], "f, row 0: x '1,234' could be thousands or a fraction"),
        (["0,5", "1.234"], "f, row 1: x '1.234' could be thousands"),
        (["1", "high", "<5"], r"f, row 1: x 'high' is not a finite number \(1 more"),
        (["inf"], "not a finite number"),
    ],
)
def test_numbers_are_read_by_the_evidence_of_their_column(cells, expected):
    column = pd.Series(cells, name="x")
    if isinstance(expected, list):
        assert list(numbers(column, "f")) == expected
    else:
        with pytest.raises(InputError, match=expected):
            numbers(column, "f")


@pytest.mark.parametrize(
    "content", ['"a b" "c"\n"1" "x y" 5\n"3" "z" 6\n', "a b\tc\n1\tx y\t5\n3\tz\t6\n"]
)
def test_the_row_names_of_r_get_a_column(content):
    table = read_table(saved(content))
    assert table.to_dict("list") == {"column_1": ["1", "3"], "a b": ["x y", "z"], "c": ["5", "6"]}


def test_row_names_that_are_no_numbers_need_the_quotes_of_r():
    table = read_table(saved('"a"\t"b"\n"v1"\t"x"\t5\n"v2"\t"x"\t6\n'))
    assert table.to_dict("list") == {"column_1": ["v1", "v2"], "a": ["x", "x"], "b": ["5", "6"]}
    with pytest.raises(InputError, match="3 cells under a header of 2"):
        read_table(saved("a\tb\nv1\tx\t5\nv2\tx\t6\n"))


def test_a_decimal_comma_in_every_row_is_not_taken_for_row_names():
    with pytest.raises(InputError, match="3 cells under a header of 2"):
        read_table(saved("id,dose\n1,0,5\n2,1,5\n"))


def test_invisible_characters_are_dropped():
    table = read_table(saved("a\u200b,b\n1\u20602,\u200b\n"))
    assert table.fillna("").to_dict("list") == {"a": ["12"], "b": [""]}
