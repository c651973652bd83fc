"""Find the columns that name a patient or a row, by their headings and by their cells."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from cbexp.files.columns import codes
from cbexp.tables.dates import is_date

_NUMBER = "(id|identifier|no|nr|num|number|code|key|name)"
_PATIENT = "(patient|pat|pt|subject|subj|usubj|participant|person|individual|proband|donor)"
_FAMILY = "(family|fam|household|pedigree|kindred)"
# These match a heading's words, in lower case and with spaces. PT alone is a clotting time.
_OF_FAMILY = re.compile(rf"(.* )?{_FAMILY} ?{_NUMBER}")
_OF_PATIENT = re.compile(
    rf"(?!pa?t$){_PATIENT}|(.* )?{_PATIENT} ?{_NUMBER}|(.* )?mrn|pid|ptid|eid|"
    r"(nhs|hospital|medical record) ?(no|nr|num|number)"
)
_OF_ROW = re.compile(r"index|idx|row ?(id|index|no|num|number|names)?|nr|unnamed 0|column 1|")
_OF_ANYTHING = re.compile(
    rf"(.* )?(id|uid|uuid|identifier)|(full |sur)?name|{_FAMILY}|"
    rf"(case|record|sample|study|visit|encounter|admission|accession) ?{_NUMBER}"
)
# Many patients share one of these, and are separate cases all the same.
_SHARED = re.compile(
    r"\b(site|cent(er|re)|hospital|(clinic|unit)(?! ?n(o|r|um))|ward|practice|doctor|physician|"
    r"surgeon|provider|region|county|country|city|state|zip|postcode|batch|plate|device|"
    r"diagnosis|icd|drug|type)"
)
_MEASURE = re.compile(
    r"\b(age|day|week|month|year|time|duration|count|score|level|load|dose|rate|total|volume|area|"
    r"platelet|plt|wbc|rbc|cell|copies|read|income|salary|cost|charge|price|amount|population)s?\b"
)
_FEWEST_PATIENTS = 5
_FEWEST_VALUES = 20
_LARGEST_SHARE = 0.1
_COMPARED_ROWS, _COMPARED_COLUMNS = 5000, 50
_MOST_DOUBTED = 10
_ALIKE = 0.6
"""Rows of one value differ by less than this share of what rows of neighbouring values do."""


def names_people(name: object) -> bool:
    words = _words(name)
    return bool(_OF_FAMILY.fullmatch(words) or _OF_PATIENT.fullmatch(words))


def is_named_identifier(name: object) -> bool:
    return names_people(name) or bool(_OF_ANYTHING.fullmatch(_words(name)))


def is_identifier(column: pd.Series) -> bool:
    """Whether a column of floats or text names its rows, going by that column alone."""
    if names_people(column.name):
        return column.nunique() >= _FEWEST_PATIENTS
    if not _is_code(column):
        return False
    words, filled = _words(column.name), column.dropna()
    if _OF_ANYTHING.fullmatch(words) or _OF_ROW.fullmatch(words):
        # A site_id with a few levels is a feature.
        return filled.nunique() > min(_FEWEST_VALUES, len(filled) / 2)
    if not _could_name_rows(filled):
        return False
    counts = filled.value_counts()
    if column.dtype.kind != "f":
        has_digits = filled.head(_COMPARED_ROWS).str.fullmatch(r"[\w#-]*[0-9][\w#-]*").mean() > 0.9
        return bool(has_digits or _are_equal(counts))
    if filled.is_unique and filled.is_monotonic_increasing:
        return True
    return _is_numbering(filled, counts) or _is_long_code(counts.index.to_numpy())


def find_identifiers(columns: pd.DataFrame, given: pd.DataFrame) -> list[str]:
    """The columns that name rows: of families first, then of patients, then by their detail.

    Args:
        columns: As floats or text.
        given: Further columns that are known to name rows.
    """
    found = [str(name) for name, column in columns.items() if is_identifier(column)]
    rest = columns.drop(columns=found)
    # A patient's height repeats with every visit too. Only the finest such column names them.
    known = columns[found].join(given)
    finest = max((_values_if_repeated(column) for _, column in known.items()), default=0)
    doubtful = {
        str(name): (_is_spread_like_codes(column.dropna()), values)
        for name, column in rest.items()
        if _could_name_rows(column) and (values := _values_if_repeated(column)) > finest
    }
    if not doubtful:
        return _in_order(found, columns)
    compared = rest.iloc[:, :_COMPARED_COLUMNS]
    is_copy = pd.util.hash_pandas_object(compared, index=False).duplicated()
    for name in sorted(doubtful, key=doubtful.__getitem__, reverse=True)[:_MOST_DOUBTED]:
        is_like_codes, _ = doubtful[name]
        # Among copies of rows, any fine measurement marks alike rows.
        column = rest[name] if is_like_codes else rest[name][~is_copy]
        if _marks_alike_rows(column, compared):
            found.append(name)
            break
    return _in_order(found, columns)


def _in_order(found: list[str], columns: pd.DataFrame) -> list[str]:
    def rank(name: str) -> tuple[bool, bool, int]:
        is_family = bool(_OF_FAMILY.fullmatch(_words(name)))
        return not is_family, not names_people(name), -columns[name].nunique()

    return sorted(found, key=rank)


def follows_a_case(column: pd.Series) -> bool:
    """Whether an identifier belongs to a case, and neither to its place in the file nor a site."""
    words = _words(column.name)
    if names_people(column.name):
        return True
    if column.is_unique and column.dtype.kind == "f" and not _OF_ANYTHING.fullmatch(words):
        return bool(column.min() > 1)
    return not (_SHARED.search(words) or (column.is_unique and _OF_ROW.fullmatch(words)))


def comparable_ids(column: pd.Series) -> pd.Series:
    """Whatever their letter case, and whether or not a spreadsheet dropped the zeros of 007."""
    return codes(column).str.casefold().str.lstrip("0")


def _words(name: object) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+|%", spaced.casefold()))


def _is_code(column: pd.Series) -> bool:
    return column.dtype.kind != "f" or not (column.to_numpy() % 1 > 0).any()


def _could_name_rows(column: pd.Series) -> bool:
    if not _is_code(column) or _MEASURE.search(_words(column.name)):
        return False
    if len(column.unique()) <= _FEWEST_VALUES:
        return False
    filled = column.dropna()
    counts = filled.value_counts()
    if len(counts) <= _FEWEST_VALUES or counts.max() > _LARGEST_SHARE * len(filled):
        return False
    return not (is_date(filled) or (filled.dtype.kind == "f" and filled.min() < 0))


def _values_if_repeated(column: pd.Series) -> int:
    values = column.nunique()
    return values if values < 0.9 * column.count() else 0


def _are_equal(counts: pd.Series) -> bool:
    """As when every patient has six visits. Chance would spread the counts."""
    return bool(counts.min() > 1 and counts.var() < counts.mean() / 4)


def _is_numbering(filled: pd.Series, counts: pd.Series) -> bool:
    """Nearly every number of a range, in a way that measurements would not fill it."""
    span = filled.max() - filled.min() + 1
    if span > 1.2 * len(counts):
        return False
    gaps_by_chance = span * np.exp(-len(filled) / span)
    if filled.is_unique or 4 * (span - len(counts) + 3) < gaps_by_chance:
        return True
    starts_a_count = filled.min() % 100 <= 1 or filled.min() > 2100  # Beyond any year.
    in_runs = (filled.diff() != 0).sum() == len(counts)
    return bool(starts_a_count and counts.max() < len(counts) and (in_runs or _are_equal(counts)))


def _is_long_code(values: np.ndarray) -> bool:
    """Counts and sums of money are rounded, or have a tail, or gather round their mean."""
    low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
    if middle < 10_000 or (values % 10 == 0).mean() > 0.5:
        return False
    # A prefix for the site or the year leaves wide gaps between dense blocks.
    in_blocks = len(values) * np.median(np.diff(np.sort(values))) < (high - low) / 10
    if high < 1.1 * low or ((middle >= 10**7 or in_blocks) and high < 10 * low):
        return True
    # Numbers that are drawn at random use most of what their digits allow.
    return _is_even(values) and bool(middle >= 10**6 or high > 3 * low)


def _is_even(values: np.ndarray) -> bool:
    """Whether distinct values cover their range evenly, by Kolmogorov's distance."""
    ordered = np.sort(values)
    places = (ordered - ordered[0]) / (ordered[-1] - ordered[0])
    distance = np.abs(places - np.linspace(0, 1, len(values))).max()
    return bool(distance < min(0.15, 0.03 + 1.5 / np.sqrt(len(values))))


def _is_spread_like_codes(filled: pd.Series) -> bool:
    if filled.dtype.kind != "f" or filled.is_monotonic_increasing or filled.median() >= 10**5:
        return True
    values = filled.unique()
    return (values.min() <= 1 or values.max() > 1000) and _is_even(values)


def _marks_alike_rows(column: pd.Series, table: pd.DataFrame) -> bool:
    """Patients 17 and 18 are strangers, whereas people aged 17 and 18 are as alike as any."""
    keys = column.dropna().sample(frac=1, random_state=0).sort_values(kind="stable")
    keys = keys.head(_COMPARED_ROWS)
    same = (keys == keys.shift()).to_numpy()[1:]
    if min(same.sum(), (~same).sum()) < _FEWEST_VALUES:
        return False
    others = table.loc[keys.index].drop(columns=column.name, errors="ignore")
    ranks = others.rank().fillna(0).to_numpy()
    steps = np.abs(np.diff(ranks, axis=0))
    within, between = steps[same].mean(axis=0), steps[~same].mean(axis=0)
    # A column that is computed from this one hardly differs between neighbouring values.
    varies = between > ranks.std(axis=0) / 2
    return int((within[varies] < _ALIKE * between[varies]).sum()) >= max(2, varies.sum() / 4)
