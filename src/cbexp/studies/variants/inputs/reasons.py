"""Why a variant gets no score. Details may follow a reason, after a colon."""

OUTSIDE = "outside the model's genes"
NOT_SNV = "not a single-nucleotide change"
NOT_RARE_MISSENSE = "not a rare missense change on the model's transcript"
MISMATCH = "reference mismatch"
NO_FEATURES = "no features available"
OTHER_TRANSCRIPT = "named on another transcript"
NEEDS_TRANSCRIPT = "transcript not given"
UNREADABLE = "not readable as a variant"
OTHER_BUILD = f"{UNREADABLE}: its build is neither GRCh37 nor GRCh38"


class Unscorable(Exception):
    """One variant has no row in the catalogue. The rest of its file goes on."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason = reason
