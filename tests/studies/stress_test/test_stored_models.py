"""`released_models.zip` holds ST-depression models of aVR, exported before beats were vetted.

Never regenerate it: the detector's stray marks in that lead are part of their recorded scores.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cbexp.workflows.models import load_model

pytest.importorskip("wfdb")


@pytest.mark.parametrize(("name", "vetting_matters"), [("resting", True), ("stress", False)])
def test_released_model_keeps_its_own_beats_and_so_its_scores(name, vetting_matters, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("released_models.zip"), tmp_path)
    transformer = load_model(tmp_path / name).model.transformer  # Loading checks the scores.
    rows, vetting = transformer.example_rows(), replace(transformer, vets_beats=True)
    change = np.abs(transformer.transform(rows) - vetting.fit_transform(rows)).max()
    assert (change > 1e-4) == vetting_matters
