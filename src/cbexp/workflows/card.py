"""A stored model's card."""

from __future__ import annotations

from cbexp.model.storage import StoredModel
from cbexp.report import card
from cbexp.report.registry import history_views
from cbexp.tracking.store import open_store
from cbexp.workflows.history import models
from cbexp.workflows.models import find_model, load_run_model


def model_card(spec: str) -> str:
    """Return a model's card as Markdown: its data, its figures and its limits.

    `spec` is a run's id, or a registered model such as `cm` or `cm/3`. A registered model's card
    also lists the decisions about it.

    Example:
        >>> "research use" in cbexp.model_card("clinic")
        True
    """
    return card_of(spec)


def card_of(spec: str, stored: StoredModel | None = None) -> str:
    """`stored` is described in place of the run's own model, as when an export strips it."""
    with open_store() as store:
        run, version = find_model(store, spec)
        predictions = store.read_table(run, "predictions.csv")
        text = card.card_text(store, stored or load_run_model(store, run), run, predictions)
    if version is None:
        return text
    events = models(version.rpartition("/")[0])
    _, *decisions = history_views(events[events["run_id"] == run.run_id])
    return text + "".join(f"\n{view.as_markdown()}\n" for view in decisions)
