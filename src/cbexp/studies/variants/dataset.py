"""Labelled variants as a Dataset, and the transformer that builds their features."""

from __future__ import annotations

import pandas as pd

from cbexp.config.settings import Features
from cbexp.dataset import (
    POOL,
    TRAIN,
    Comparator,
    Dataset,
    Transformer,
)
from cbexp.errors import ConfigError
from cbexp.stats import DEFAULT_HIGH
from cbexp.studies.variants.evaluation.tools import is_ultra_rare
from cbexp.studies.variants.features.columns import (
    CONTEXT,
    EXON_EDGE,
    EXTENDED_FEATURES,
    FEATURES,
    PROTEIN_FEATURES,
    groups_of,
    needs_only_sequence,
)
from cbexp.studies.variants.features.extended import ExtendedFeatures
from cbexp.studies.variants.features.landscape import Landscape
from cbexp.studies.variants.features.paper import PaperFeatures
from cbexp.studies.variants.genes import PANELS
from cbexp.studies.variants.hgvs import residue_numbers
from cbexp.studies.variants.places import OF_NAMES
from cbexp.studies.variants.protein.features import ProteinFeatures
from cbexp.studies.variants.protein.residues import Residues
from cbexp.studies.variants.settings import VariantsConfig
from cbexp.studies.variants.sources.additional import PUBLISHED, with_additions
from cbexp.studies.variants.sources.alphamissense import ALPHAMISSENSE
from cbexp.studies.variants.sources.catalogue import catalogue, panel_of
from cbexp.studies.variants.sources.extra_scores import joining_scores, with_extra_scores
from cbexp.studies.variants.sources.gene_set import GeneSet
from cbexp.studies.variants.sources.labelled import labelled_variants
from cbexp.studies.variants.sources.modern import modern_variants
from cbexp.studies.variants.sources.own_labels import with_own_labels
from cbexp.studies.variants.sources.seen import with_seen_lists

COMPARATORS = {
    "MCAP": Comparator("M-CAP"),
    "REVEL": Comparator("REVEL"),
    "CADD_raw": Comparator("CADD", is_probability=False),
    "Eigen_raw": Comparator("Eigen", is_probability=False),
    ALPHAMISSENSE: Comparator(ALPHAMISSENSE),
    PUBLISHED: Comparator(PUBLISHED),
}
_BUILT = EXTENDED_FEATURES | PROTEIN_FEATURES
STRATA = ("gene", "residue", "seen", "residue_seen", "ultra_rare", "source", "fitness")
SUBSETS = {
    "seen": ("seen", True),
    "unseen": ("seen", False),
    "residue_seen": ("residue_seen", True),
    "residue_unseen": ("residue_seen", False),
    "ultra_rare": ("ultra_rare", True),
}


def on_papers_tables(config: VariantsConfig) -> VariantsConfig:
    """For the paper's features, a panel that lies within one of the paper's is a part of that."""
    grouping = config.grouping
    if grouping.panel in PANELS or needs_only_sequence(config.features):
        return config
    genes = grouping.genes or list(grouping.chosen_panel.genes)
    if not (panel := panel_of(genes)):
        return config
    return config.replace(grouping=grouping.replace(panel=panel, panel_file=None, genes=genes))


def load(config: VariantsConfig) -> Dataset:
    config = on_papers_tables(config)
    grouping, by_sequence = config.grouping, needs_only_sequence(config.features)
    _check(config)
    if grouping.clinvar:
        labelled = modern_variants(grouping, needs_features=not by_sequence)
    else:
        paper = labelled_variants(grouping, config.data)
        labelled = with_own_labels(paper, grouping, needs_features=not by_sequence)
    variants, account = with_additions(labelled.variants, config)
    if by_sequence or grouping.clinvar:
        genes = GeneSet.for_training(grouping)
        variants = _with_strata(variants, variants["gene"].map(genes.protein_names))
    else:
        variants = _with_strata(variants, variants["gene"])
    if by_sequence:
        at_edge = genes.catalogue.loc[genes.catalogue["exon_edge"], "id"]
        variants[EXON_EDGE] = variants["id"].isin(at_edge)
    features = _chosen_features(config.features, variants)
    dataset = Dataset(
        name=grouping.name,
        frame=variants,
        features=features,
        context=_context([name for names in features.values() for name in names], by_sequence),
        groups={"residue": "residue", "gene": "gene"},
        strata=tuple(name for name in STRATA if name in variants),
        subsets=SUBSETS,
        places=OF_NAMES,
        confounder="gene",
        comparators={name: tool for name, tool in COMPARATORS.items() if name in variants},
        call_names=_call_names(grouping.syndrome),
        min_high=DEFAULT_HIGH,
        balanced=bool(grouping.clinvar),
        simulated=config.data.simulated,
        notes={
            "seen": (
                "A seen variant is one in ExAC, which other tools may have been trained on. The "
                "paper also counts HGMD 2015.2."
            )
        },
        tables={"additional_sets": account},
    )
    return with_extra_scores(with_seen_lists(labelled.describe(dataset), grouping), grouping)


def transformer(dataset: Dataset, config: VariantsConfig) -> Transformer:
    config = on_papers_tables(config)
    if needs_only_sequence(config.features):
        builder = _protein_features(dataset, config)
    else:
        builder = _feature_builder(dataset, config)
    return joining_scores(builder, dataset, config.grouping)


def _check(config: VariantsConfig) -> None:
    grouping, groups = config.grouping, groups_of(config.features)
    by_sequence = needs_only_sequence(config.features)
    if config.data.simulated and (by_sequence or grouping.clinvar):
        raise ConfigError("The protein features and ClinVar's labels need data=published.")
    if grouping.panel not in PANELS and not (by_sequence and grouping.clinvar):
        raise ConfigError(
            f"The paper's features and labels are for its own two panels, so {grouping.panel} "
            "needs protein features and grouping.clinvar. Add experiment=modern."
        )
    if not by_sequence:
        return
    built = {each.group for name, each in EXTENDED_FEATURES.items() if name != EXON_EDGE}
    if mixed := ", ".join(group for group in groups if group in built):
        raise ConfigError(
            f"features.groups: the protein groups cannot be combined with {mixed}, which they "
            "replace."
        )
    if not config.features.model:
        raise ConfigError("The protein groups need features.model. Start from features=protein.")


def _protein_features(dataset: Dataset, config: VariantsConfig) -> Transformer:
    """A flag of presence is not read: which variants have features can depend on the label."""
    flags = [name for name, feature in FEATURES.items() if feature.presence_of]
    annotations = {
        group: columns
        for group, names in dataset.features.items()
        if (columns := [name for name in names if name not in (*PROTEIN_FEATURES, *flags)])
    }
    terms = [name for name in dataset.feature_names if name in PROTEIN_FEATURES]
    residues = Residues.of(
        GeneSet.for_training(config.grouping).proteins, str(config.features.model)
    )
    return ProteinFeatures(residues, terms, annotations)


def _feature_builder(dataset: Dataset, config: VariantsConfig) -> Transformer:
    order = {name: rank for rank, name in enumerate(FEATURES)}
    names = sorted(dataset.feature_names, key=lambda name: order.get(name, len(order)))
    if EXTENDED_FEATURES.keys().isdisjoint(names):
        return PaperFeatures(names)
    if dataset.simulated:
        # Simulated genes have no introns, and no variants but the labelled ones.
        return ExtendedFeatures(names, Landscape.of(dataset.frame.assign(exon_edge=False)))
    return ExtendedFeatures(names, Landscape.of(catalogue(config.grouping.panel)))


def _with_strata(variants: pd.DataFrame, proteins: pd.Series) -> pd.DataFrame:
    residue = proteins + ":" + residue_numbers(variants["HGVSp"])
    fitted = variants["part"].isin([TRAIN, POOL])
    return variants.assign(
        residue=residue,
        seen=variants["AF_Adj"].notna(),
        ultra_rare=is_ultra_rare(variants),
        residue_seen=residue.isin(residue[fitted]).astype("boolean").mask(fitted),
    )


def _chosen_features(feature_set: Features, variants: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    available: dict[str, tuple[str, ...]] = {}
    for name, feature in (FEATURES | _BUILT).items():
        if name in _BUILT or (feature.presence_of or name) in variants.columns:
            available[feature.group] = (*available.get(feature.group, ()), name)
    if feature_set.columns:
        wanted = {*feature_set.groups, *feature_set.columns}
        listed = {
            group: tuple(name for name in names if {group, name} & wanted)
            for group, names in available.items()
        }
        # The engine refuses a name that no file of scores has either, and needs all to suggest one.
        is_known = wanted <= {*available, *(name for names in listed.values() for name in names)}
        return {group: names for group, names in listed.items() if names} if is_known else available
    if not feature_set.groups:
        raise ConfigError(f"features.groups needs some of {', '.join(available)}.")
    unknown = [group for group in feature_set.groups if group not in available]
    if unknown:
        raise ConfigError(
            f"features.groups has no {', '.join(unknown)}. The groups are {', '.join(available)}."
        )
    return {group: available[group] for group in feature_set.groups}


def _context(names: list[str], by_sequence: bool) -> tuple[str, ...]:
    flagged = filter(None, (FEATURES[name].presence_of for name in names if name in FEATURES))
    reads_names = by_sequence or not EXTENDED_FEATURES.keys().isdisjoint(names)
    return (*flagged, *(CONTEXT if reads_names else ()))


def _call_names(syndrome: str | None) -> tuple[str, str, str]:
    # A syndrome model's negatives include the other syndrome's pathogenic variants.
    low = f"not {syndrome}-causing" if syndrome else "benign"
    return low, "indeterminate", "disease-causing"
