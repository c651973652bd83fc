"""The genes of the two panels (Zhang et al. 2021, Tables S1 and S2)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Gene:
    chromosome: str
    transcript: str
    protein: str
    residues: int


GENES = {
    "ACTC1": Gene("15", "ENST00000290378", "ENSP00000290378", 377),
    "CACNA1C": Gene("12", "ENST00000399655", "ENSP00000382563", 2138),
    "CALM1": Gene("14", "ENST00000356978", "ENSP00000349467", 149),
    "CALM2": Gene("2", "ENST00000272298", "ENSP00000272298", 149),
    "CALM3": Gene("19", "ENST00000291295", "ENSP00000291295", 149),
    "DES": Gene("2", "ENST00000373960", "ENSP00000363071", 470),
    "GLA": Gene("X", "ENST00000218516", "ENSP00000218516", 429),
    "KCNH2": Gene("7", "ENST00000262186", "ENSP00000262186", 1159),
    "KCNQ1": Gene("11", "ENST00000155840", "ENSP00000155840", 676),
    "LAMP2": Gene("X", "ENST00000200639", "ENSP00000200639", 410),
    "LMNA": Gene("1", "ENST00000368300", "ENSP00000357283", 664),
    "MYBPC3": Gene("11", "ENST00000545968", "ENSP00000442795", 1274),
    "MYH7": Gene("14", "ENST00000355349", "ENSP00000347507", 1935),
    "MYL2": Gene("12", "ENST00000228841", "ENSP00000228841", 166),
    "MYL3": Gene("3", "ENST00000395869", "ENSP00000379210", 195),
    "PLN": Gene("6", "ENST00000357525", "ENSP00000350132", 52),
    "PRKAG2": Gene("7", "ENST00000287878", "ENSP00000287878", 569),
    "PTPN11": Gene("12", "ENST00000351677", "ENSP00000340944", 593),
    "SCN5A": Gene("3", "ENST00000333535", "ENSP00000328968", 2016),
    "TNNI3": Gene("19", "ENST00000344887", "ENSP00000341838", 210),
    "TNNT2": Gene("1", "ENST00000367318", "ENSP00000356287", 288),
    "TPM1": Gene("15", "ENST00000403994", "ENSP00000385107", 284),
}

# For each panel, the phenotype that a gene's pathogenic variants were labelled for.
PANELS: Mapping[str, Mapping[str, str]] = {
    "cm": {
        "ACTC1": "HCM",
        "DES": "DCM (syndromic)",
        "GLA": "HCM (syndromic)",
        "LAMP2": "HCM (syndromic)",
        "LMNA": "DCM",
        "MYBPC3": "HCM",
        "MYH7": "HCM or DCM",
        "MYL2": "HCM",
        "MYL3": "HCM",
        "PLN": "intrinsic cardiomyopathy",
        "PRKAG2": "HCM (syndromic)",
        "PTPN11": "HCM (syndromic)",
        "SCN5A": "DCM",
        "TNNI3": "HCM or DCM",
        "TNNT2": "HCM",
        "TPM1": "HCM",
    },
    "arrhythmia": {
        "CACNA1C": "Timothy syndrome (long QT)",
        "CALM1": "long QT syndrome",
        "CALM2": "long QT syndrome",
        "CALM3": "long QT syndrome",
        "KCNH2": "long QT syndrome",
        "KCNQ1": "long QT syndrome",
        "SCN5A": "long QT or Brugada syndrome",
    },
}
