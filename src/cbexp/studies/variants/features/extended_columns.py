"""The features that cbexp adds to the paper's, each declared once with its group and meaning."""

from __future__ import annotations

from cbexp.studies.variants.features.columns import Feature
from cbexp.studies.variants.genes import GENES

# Widths are standard deviations of Gaussian windows, in residues. 0.3 is in effect one residue.
DEPLETION_WIDTHS = {f"gnomad_density_{width}": width for width in (1, 5, 20, 60)}
NEIGHBOUR_WIDTHS = {"pathogenic_at_residue": 0.3} | {
    f"pathogenic_density_{width}": width for width in (3, 15, 60)
}
PROPERTIES = ("hydropathy", "volume", "charge", "helix_penalty")
EXON_EDGE = "exon_edge"

CONTEXT = ("gene", "HGVSc", "HGVSp")
"""The columns that all of them are built from."""

_DECLARED = (
    *(Feature(f"gene_{symbol}", "gene", f"The variant is in {symbol}") for symbol in GENES),
    *(
        Feature(
            name,
            "depletion",
            f"Other missense variants in gnomAD over those expected, {width}-residue window",
        )
        for name, width in DEPLETION_WIDTHS.items()
    ),
    *(
        Feature(
            name,
            "neighbours",
            "Other pathogenic training variants"
            + (" at the residue" if width < 1 else f", {width}-residue window"),
        )
        for name, width in NEIGHBOUR_WIDTHS.items()
    ),
    *(
        Feature(f"{name}_{suffix}", "chemistry", f"{meaning} in {name.replace('_', ' ')}")
        for suffix, meaning in (("change", "Signed change"), ("distance", "Size of the change"))
        for name in PROPERTIES
    ),
    Feature(EXON_EDGE, "splicing", "Within three bases of a splice junction"),
)
EXTENDED_FEATURES = {feature.name: feature for feature in _DECLARED}
