"""Gene panels. Each is a file in `conf/panel/`, or in `panel/` of a user's config folder."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, Self

from pydantic import field_validator

from cbexp.config import ROOT
from cbexp.config.checking import Settings
from cbexp.errors import ConfigError

SYMBOL = r"[A-Z][A-Z0-9]*(?:-[A-Z0-9]+)*"
WIDEST = "cardiac"
"""The built-in panel that lists the accessions of all genes that cbexp knows."""
_FOLDER = ROOT / "conf" / "panel"


class PanelGene(Settings):
    transcript: list[str] = []  # Accessions of one transcript, and of its protein and gene
    uniprot: str = ""
    phenotype: str = ""

    @field_validator("transcript")
    @classmethod
    def _of_one_transcript(cls, accessions: list[str]) -> list[str]:
        """Names on a second transcript would be read with the first one's numbers."""
        accessions = [accession.upper() for accession in accessions]
        for prefix in ("ENST", "ENSP", "NM_", "NP_"):
            if sum(accession.startswith(prefix) for accession in accessions) > 1:
                raise ValueError(f"a gene has one transcript, so only one may start with {prefix}.")
        return accessions


class Panel(Settings):
    """Genes, each with a phenotype of its own or else the panel's."""

    name: str = ""
    genes: dict[str, PanelGene]
    phenotype: str = ""
    conditions: list[str] = []  # Words, of which a pathogenic ClinVar record's condition holds one

    @classmethod
    def of_file(cls, name: str, content: Mapping[str, Any]) -> Self:
        try:
            return cls.of({**content, "name": name})
        except ConfigError as error:
            raise ConfigError(f"panel/{name}.yaml: {error}") from None

    @field_validator("genes", mode="before")
    @classmethod
    def _in_full(cls, genes: Any) -> Any:
        """`[RYR2, CALM1]` is short for genes without details, and `RYR2: CPVT` for a phenotype."""
        if isinstance(genes, str):
            genes = genes.replace(",", " ").split()
        if not genes or not isinstance(genes, list | dict):
            raise ValueError("list some, as in [RYR2, CALM1].")
        in_full = {}
        for entry in genes if isinstance(genes, list) else [genes]:
            for symbol, gene in (entry if isinstance(entry, dict) else {str(entry): {}}).items():
                if not re.fullmatch(SYMBOL, str(symbol), re.IGNORECASE):
                    raise ValueError(f"'{symbol}' is no gene symbol.")
                if symbol in ("gene", "symbol", "name", *PanelGene.model_fields):
                    raise ValueError("write each one like RYR2: {phenotype: CPVT}.")
                in_full[symbol.upper()] = (
                    {"phenotype": gene} if isinstance(gene, str) else gene or {}
                )
        return in_full

    @property
    def phenotypes(self) -> dict[str, str]:
        return {
            symbol: gene.phenotype or self.phenotype or self.name
            for symbol, gene in self.genes.items()
        }

    @property
    def uniprot(self) -> dict[str, str]:
        """Each gene's accession, where known. UniProt may number another isoform than ours."""
        usual = built_in_panel(WIDEST).genes
        named = {
            symbol: gene.uniprot.upper() or usual.get(symbol, gene).uniprot
            for symbol, gene in self.genes.items()
        }
        return {symbol: accession for symbol, accession in named.items() if accession}


@cache
def built_in_panel(name: str) -> Panel:
    import yaml

    names = sorted(path.stem for path in _FOLDER.glob("*.yaml"))
    if name not in names:
        raise ConfigError(
            f"grouping.panel must be one of {', '.join(names)}, got {name!r}. A panel of your own "
            f"needs the file panel/{name}.yaml, with just that ending, in your --config-dir."
        )
    return Panel.of_file(name, yaml.safe_load((_FOLDER / f"{name}.yaml").read_text("utf-8")))
