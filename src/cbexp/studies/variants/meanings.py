"""What each output column of a variant model means, for workbooks and VCF headers."""

from cbexp.model import meanings
from cbexp.studies.variants.explanation.themes import FACT, FACTS, NEARBY, THEME, THEMES

MEANINGS = meanings.MEANINGS | {
    "row": "The row in your file. It repeats for each ALT, each model, and each SNV that gives a "
    "protein change. It is empty where an index was used",
    "score": "The model's probability that the variant causes the disease",
    "call": "What the score suggests: benign, indeterminate or disease-causing",
    "reason": "Why there is no score. A gene counts from its start codon to its stop codon",
    "note": "Why a call was withheld, how many SNVs give the protein change, or how a name was "
    "read",
    "gene": "The gene's symbol",
    "hgvs_c": "The base change, on the model's transcript",
    "hgvs_p": "The protein change, on the model's transcript",
    "grch37": "Chromosome, position, reference and alternative base on GRCh37",
    "grch38": "Chromosome, position, reference and alternative base on GRCh38",
    "phenotype": "The gene's disease in the model's panel",
    "exon_edge": "Within three exonic bases of a splice junction. The model does not see splicing",
    "published_score": "The score in the CardioBoost paper (Zhang et al. 2021)",
    "published_in_sample": "Whether the paper's model was trained on the variant",
    "gene_positives": "The gene's pathogenic training variants. Where one class dominates, a score "
    "partly reflects the gene",
    "gene_negatives": "The gene's benign training variants",
    "in_training": "Whether the model was trained on the variant. If so, use out_of_fold_score",
    "out_of_fold_score": "A training variant's score from a model that had not seen it",
    "evidence": "The ACMG evidence that the score supports, PP3 or BP4, with its strength",
    "evidence_status": "Whether evidence is given, is withheld, or the score is uninformative",
    "evidence_note": "Why the evidence is withheld",
    "overlaps": "ACMG criteria that the score already uses. Do not count them again",
    **{
        THEME + name: f"{theme.meaning}: its part of the log odds" for name, theme in THEMES.items()
    },
    **{FACT + name: fact.title for name, fact in FACTS.items()},
    "known_at_residue": "The model's training variants at this residue, by label and its source",
    "known_nearby": f"The same within {NEARBY} residues",
}
FROM_A_VCF = {
    "FILTER": "The record's FILTER in your VCF. A record is scored whatever it says",
    "carriers": "The samples whose genotype has this allele, by zygosity",
}
MAIN_COLUMNS = (
    *("gene", "hgvs_p", "score", "call", "posterior", "evidence", "evidence_status", "carriers"),
    *("FILTER", "CHROM", "POS", "REF", "ALT", "reason", "note", "hgvs_c"),
    *("evidence_note", "overlaps"),
)
