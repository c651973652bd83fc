"""The one parser of variant names: HGVS as tools and people write it, in any gene."""

from __future__ import annotations

import html
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from Bio.Data.IUPACData import protein_letters_1to3

from cbexp.studies.variants.inputs import reasons

MAX_LENGTH = 500
STOP = "Ter"
THREE_LETTERS: dict[str, str] = protein_letters_1to3 | {"*": STOP, "X": STOP}
LIST_SEPARATOR = r"[;,|&]|\\x3[bB]|\\x2[cC]"
"""Between the entries of a list, also as ANNOVAR escapes it."""
TRANSCRIPT = r"[NX][MR]_\d+|ENST\d+|LRG_\d+T\d+|UC\d{3}[A-Z]{3}|CCDS\d+"
PROTEIN = r"[NX]P_\d+|ENSP\d+|LRG_\d+P\d+"
_ACCESSION = re.compile(rf"({TRANSCRIPT}|{PROTEIN}|N[CG]_\d+|ENSG\d+|LRG_\d+)(?:\.\d+)?(?:_\d+)?")

_RESIDUES = THREE_LETTERS | {name.upper(): name for name in THREE_LETTERS.values()}
_RESIDUE = "|".join(map(re.escape, sorted(_RESIDUES, key=len, reverse=True)))
_THREE = "|".join(THREE_LETTERS.values()).upper()
_AT = r"[1-9][0-9]{0,8}"
_BASE_CHANGE = re.compile(rf"(?:C\.?)?({_AT})([ACGT])>([ACGT])")
_ONE_FOR_ONE = re.compile(rf"C\.({_AT})DEL([ACGT]?)INS([ACGT])")
_ANNOVAR_CHANGE = re.compile(rf"C\.([ACGT])({_AT})([ACGT])")
_NON_CODING = re.compile(r"(?:(?:C\.|IVS)?[-*]?[0-9]+(?P<intron>[+-][0-9]+)?)([ACGT])>([ACGT])")
_RESIDUE_CHANGE = re.compile(rf"(?:P\.?)??({_RESIDUE})({_AT})({_RESIDUE}|=|STOP)")
_END_CODON = re.compile(r"(?:P\.)?(?:(?:MET|M)1(?:\?|EXT.*)|(?:TER|X|\*)[0-9]+.*EXT.*)")
_OTHER_PROTEIN_CHANGE = re.compile(rf"P\..+|(?:{_RESIDUE})[0-9]+(?:\?|.*(?:FS|DEL|DUP|INS|EXT).*)")
_NOT_ONE_BASE = re.compile(
    r"[0-9].*(?:DEL|INS|DUP|INV|FS|_|\[|>[ACGT]{2})|[ACGT]{2}>|(?:DEL|INS)\D*\d"
)
# What stands beside a name without changing it. `p.?` and `p.=` say nothing of any one residue.
REMARK = re.compile(
    r"EXON[0-9]*|HET(?:EROZYGOUS)?|HOM(?:OZYGOUS)?|HEMI(?:ZYGOUS)?|WT|MUTATION|VARIANT|MISSENSE"
    r"|LIKELY|PATHOGENIC|BENIGN|VUS|NOVEL|GRCH3[78]|HG19|HG38"
    r"|[.+-]|P\.[?=0]|R\.(?:\?|SPL\??|[0-9]+[ACGU]>[ACGU])"
)
_ALLELES = re.compile(r"\b([CP]\.)(\[[^\]]*\](?:[\s;+,()]*(?:\1)?\[[^\]]*\])*)")
_NO_CHANGE = re.compile(r"[\w*]*=|[?0]?")
LOOK_ALIKES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-") | dict.fromkeys("→›˃", ">"))
RESPELLINGS = [
    (re.compile(r"\s*-?>\s*"), ">"),
    (re.compile(rf"\b({_THREE}) ?([0-9]+)[ >]?({_THREE})\b"), r"\1\2\3"),
    (re.compile(r"\b([CPR]\.)[\s(]+"), r"\1"),
    (re.compile(r"(?<=[0-9])\s+(?=[ACGT]>)"), ""),
    (re.compile(r"\bN([MP]) ?(?=[0-9]{6})"), r"N\1_"),
    (re.compile(r"\bEXON (?=[0-9]+\b)"), "EXON"),
    (re.compile(r"[-_](?=[CP]\.)|\\X3B|\\X2C"), " "),
]
_NEEDS_RESPELLING = re.compile(r"[\s(\\-]|>[A-Z]{3}|N[MP][0-9]|_[CP]\.")
WORD = re.compile(r"[^\s:()|,;/&\"']+")

_SITE = r"(?:^|p\.)\(?[A-Za-z]{0,3}([0-9]+)(?:\.0)?\D*$"

# The forms that tools write, which a whole column is matched against at once.
_STANDARD_BASE = rf"^(?:[\w.]*:)?c\.(?P<at>{_AT})(?P<old>[ACGT])>(?P<new>[ACGT])$"
_NAMES = "|".join(protein_letters_1to3.values())
_STANDARD_RESIDUE = rf"^(?:[\w.]*:)?p\.(?P<old>{_NAMES})(?P<at>{_AT})(?P<new>{_NAMES})$"
_STANDARD = [re.compile(form, re.ASCII) for form in (_STANDARD_BASE, _STANDARD_RESIDUE)]


class Change(NamedTuple):
    """One base or one residue for another. Residues have their three-letter names.

    Attributes:
        at: The number of the coding base or the residue. It is 0 where there is none.
        fault: The reason why this is not a missense change, where the name itself shows one.
    """

    at: int = 0
    old: str = ""
    new: str = ""
    fault: str = ""


class Name(NamedTuple):
    """The parts of a name, in upper case. They may be written in any order.

    Attributes:
        words: What is no other part: genes, and whatever was not understood.
        accessions: Without their versions.
    """

    words: tuple[str, ...] = ()
    accessions: tuple[str, ...] = ()
    bases: tuple[Change, ...] = ()
    residues: tuple[Change, ...] = ()


def plain(text: str) -> str:
    """In upper case, without what a web page or a word processor adds to pasted text."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(LOOK_ALIKES)
        text = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
    return (html.unescape(text) if "&gt" in text else text).strip().upper()


@lru_cache(maxsize=4096)
def read_name(text: str) -> Name:
    words, accessions, bases, residues = [], [], [], []
    for word in _words(text):
        if accession := _ACCESSION.fullmatch(word):
            accessions.append(accession[1])
        elif change := _coding_base_change(word):
            bases.append(change)
        elif change := _residue_change(word):
            residues.append(change)
        elif REMARK.fullmatch(word):
            continue
        elif word.startswith(("C.", "G.", "N.")) or ">" in word:
            bases.append(_other_base_change(word))
        elif _OTHER_PROTEIN_CHANGE.fullmatch(word):
            residues.append(_other_residue_change(word))
        elif joined := _gene_and_residue_change(word):
            words.append(joined[0])
            residues.append(joined[1])
        else:
            words.append(word)
    return Name(tuple(words), tuple(accessions), tuple(bases), tuple(residues))


def split_standard(text: str) -> tuple[str, Change] | None:
    """`NM_000218.3:c.` and the change, if the name is a substitution as tools write it."""
    found = _STANDARD[0].fullmatch(text) or _STANDARD[1].fullmatch(text)
    if not found or found["old"] == found["new"] or len(text) > MAX_LENGTH:
        return None
    return text[: found.start(1)], Change(int(found["at"]), found["old"], found["new"])


def base_changes(names: pd.Series) -> pd.DataFrame:
    """`at`, `old` and `new` of each name that gives one change of a coding base, or else NaN."""
    return _changes(names, _STANDARD_BASE, "bases")


def residue_changes(names: pd.Series) -> pd.DataFrame:
    """As `base_changes`, for residues. A synonymous or a nonsense change counts too."""
    return _changes(names, _STANDARD_RESIDUE, "residues")


def residue_numbers(names: pd.Series) -> pd.Series:
    """As text, the residue of a change, or of a site such as `403`, `R403` or `p.Arg403fs`."""
    numbers = residue_changes(names)["at"].astype("Int64").astype("str")
    return numbers.mask(numbers.isna(), names.astype("str").str.extract(_SITE, expand=False))


def _changes(names: pd.Series, standard: str, part: str) -> pd.DataFrame:
    text = names.astype("str").reset_index(drop=True)
    # Arrow matches a whole column several times faster than pandas' `str.extract`.
    parts = pc.extract_regex(pa.array(text), standard)
    changes = pd.DataFrame(
        {
            "at": pc.struct_field(parts, "at").cast(pa.float64()).to_pandas(),
            **{side: pd.array(pc.struct_field(parts, side), "str") for side in ("old", "new")},
        }
    )
    rest = text[changes["at"].isna() & text.notna()]
    if len(rest):
        read = {name: set(getattr(read_name(name[:MAX_LENGTH]), part)) for name in rest.unique()}
        lone = {name: found.pop() for name, found in read.items() if len(found) == 1}
        table = pd.DataFrame(lone.values(), index=list(lone), columns=Change._fields)
        table = table[table["at"] > 0].reindex(rest).set_axis(rest.index)
        for column in changes:
            changes.loc[rest.index, column] = table[column].astype(changes[column].dtype)
    return changes.set_axis(names.index)


def _words(text: str) -> list[str]:
    text = plain(text).replace("%3D", "=").removesuffix(".")
    if _NEEDS_RESPELLING.search(text):
        for pattern, replacement in RESPELLINGS:
            text = pattern.sub(replacement, text)
    return WORD.findall(_ALLELES.sub(_without_brackets, text) if "[" in text else text)


def _without_brackets(found: re.Match[str]) -> str:
    """`c.[947G>C];[=]` is `c.947G>C`. Changes on one allele stay one word, which is no SNV."""
    changes = []
    for allele in re.findall(r"\[([^\]]*)\]", found[2]):
        for change in re.sub(r"\s|\((?!;)|(?<!;)\)", "", allele).split("(;)"):
            if not _NO_CHANGE.fullmatch(change):
                changes.append(found[1] + re.sub("[;,]", "_", change))
    return " ".join(dict.fromkeys(changes)) or found[1] + found[2].strip("[]")


def _coding_base_change(word: str) -> Change | None:
    if found := _BASE_CHANGE.fullmatch(word) or _ONE_FOR_ONE.fullmatch(word):
        at, old, new = found.groups()
    elif found := _ANNOVAR_CHANGE.fullmatch(word):
        old, at, new = found.groups()
    else:
        return None
    return Change(int(at), old, new, reasons.NO_CHANGE if old == new else "")


def _other_base_change(word: str) -> Change:
    found = _NON_CODING.fullmatch(word)
    if found and (found["intron"] or word.startswith(("C.-", "C.*"))):
        return Change(0, found[2], found[3], reasons.INTRONIC if found["intron"] else reasons.UTR)
    if _NOT_ONE_BASE.search(word):
        return Change(fault=reasons.NOT_SNV)
    if re.fullmatch(r"C\.[-+*0-9]*[ACGT]?=", word):
        return Change(fault=reasons.NO_CHANGE)
    return Change(fault=reasons.UNREADABLE)


def _residue_change(word: str) -> Change | None:
    found = _RESIDUE_CHANGE.fullmatch(word)
    if not found:
        return None
    at, old = int(found[2]), _RESIDUES[found[1]]
    new = old if found[3] == "=" else _RESIDUES.get(found[3], STOP)
    if old == STOP:
        return Change(at, old, new, reasons.END_CODON)
    return Change(at, old, new, {old: reasons.SYNONYMOUS, STOP: reasons.NONSENSE}.get(new, ""))


def _other_residue_change(word: str) -> Change:
    if _END_CODON.fullmatch(word):
        return Change(fault=reasons.END_CODON)
    return Change(fault=reasons.NOT_SNV if _NOT_ONE_BASE.search(word) else reasons.UNREADABLE)


def _gene_and_residue_change(word: str) -> tuple[str, Change] | None:
    """`KCNQ1-G316A`, `KCNQ1_G316A` or `G316A-KCNQ1`."""
    if parts := re.fullmatch(r"(.+)[-_.](.+)", word):
        for gene, change in (parts.groups(), parts.groups()[::-1]):
            if found := _residue_change(change):
                return gene, found
    return None
