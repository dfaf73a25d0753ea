"""The sections of the extraction quality notebook."""

from functools import partial
from typing import Any

import marimo as mo

from mind_dag.core.plurals import counted
from mind_dag.workbench import facets, samples, thresholds
from mind_dag.workbench.deciding import save_extract_settings
from mind_dag.workbench.exploring import name_of, projects
from mind_dag.workbench.views.cards import facet_card
from mind_dag.workbench.views.charts import curves
from mind_dag.workbench.views.markup import el, figures, heading, hint, nothing, table, ticked
from mind_dag.workbench.views.page import PageState, open_run, section
from mind_dag.workbench.wording import STATUSES, TYPES

_SHOWN = {
    "Everything": tuple(STATUSES),
    "Published": ("active",),
    "For review": ("candidate",),
    "Near misses": ("doubtful",),
}
_FEW_VERDICTS = 20


def _choice(label: str, options: dict[str, Any]) -> mo.ui.dropdown:
    return mo.ui.dropdown(options, next(iter(options)), label=label, full_width=True)


def filters() -> mo.ui.dictionary:
    run = open_run()
    return mo.ui.dictionary(
        {
            "statuses": _choice("Show", _SHOWN),
            "facet_type": _choice("Type", {"All": None} | {label: name for name, label in TYPES.items()}),
            "project": _choice("Project", {"All projects": None, **projects(run)}),
            "backend": _choice("Back end", {"All": None} | {b: b for b in facets.backends(run.store.snapshot())}),
            "confidence": mo.ui.range_slider(0, 1, 0.05, debounce=True, label="Confidence", full_width=True),
            "words": mo.ui.text(label="Words", debounce=300, full_width=True),
        }
    )


def filter_bar(chosen: mo.ui.dictionary) -> mo.Html:
    return el("div.controls", [el("div", control) for control in chosen.values()])


@section
def facet_list(state: PageState, chosen: dict[str, Any]) -> mo.Html:
    chosen = chosen | {"confidence": tuple(chosen["confidence"])}
    run, wanted = open_run(), facets.Filters(**chosen)
    found, tally = facets.matching(run.store.snapshot(), wanted), facets.tally(run)
    rows, pager = state.paged(wanted, found.height, 8)
    labels = ("published unasked", "for review", "near misses", "kept by you", "rejected by you")
    return el(
        "div.stack",
        figures(*zip((f"{count:,}" for count in tally.values()), labels, strict=True)),
        wanted.statuses == ("doubtful",)
        and hint("These fell below the review threshold, or are muted. Accept one and it is remembered all the same."),
        [facet_card(state, facet) for facet in facets.in_context(run, found[rows])],
        not found.height
        and nothing(
            "No facet fits these filters."
            if any(tally.values())
            else "No facets yet. They come from what you type to your agent, such as “always use pnpm here”."
        ),
        pager,
    )


def sliders() -> mo.ui.dictionary:
    settings = open_run().config.extract

    def slider(label: str, saved: float) -> mo.ui.slider:
        steps = sorted({*thresholds.STEPS, saved})
        return mo.ui.slider(steps=steps, value=saved, label=label, debounce=True, show_value=True, full_width=True)

    return mo.ui.dictionary(
        {
            "publish": slider("Publish unasked from", settings.publish_threshold),
            "review": slider("Offer for review from", settings.review_threshold),
        }
    )


@section
def threshold_report(state: PageState, publish: float, review: float) -> mo.Html:
    run = open_run()
    settings, panels = run.config.extract, []
    for name, records in ((samples.BUNDLED, samples.bundled()), (samples.VERDICTS, samples.with_verdicts(run))):
        keeps = sum(record["label"] == "keep" for record in records)
        if not keeps:
            invitation = nothing("Accept and reject some facets under Facets, and your own curves appear here.")
            panels.append(el("div.card", heading(name), invitation))
            continue
        about = f"{counted(len(records), 'turn')}, {keeps} to keep. " + (
            "Written and labelled by a model, and easier than real history."
            if name == samples.BUNDLED
            else "Too few to trust yet."
            if len(records) < _FEW_VERDICTS
            else "Recall counts only the turns that you judged."
        )
        scores = thresholds.scores_at(records, settings, publish, review)
        rows = [
            [label, *(f"{share:.0%}" for share in score)]
            for label, score in zip(("Published", "Published or offered"), scores, strict=True)
        ]
        chart = curves(thresholds.curve(records, settings), settings.publish_threshold, publish)
        panels.append(el("div.card", heading(name, about), chart, table(["", "Precision", "Recall", "F1"], rows)))
    saving = partial(save_extract_settings, state.home, publish_threshold=publish, review_threshold=review)
    unchanged = (publish, review) == (settings.publish_threshold, settings.review_threshold)
    save = partial(state.change, "Thresholds saved", saving, "Saving, and judging your history again…")
    return el(
        "div.stack",
        el(
            "div.buttons",
            state.button("Save thresholds", save, "success", off=unchanged),
            hint(f"In use: publish from {settings.publish_threshold:g}, offer from {settings.review_threshold:g}."),
        ),
        settings.backend != "local"
        and hint(f"These belong to the local judge, which only stands in until `{settings.backend}` has answered."),
        el("div.halves", panels),
        hint(
            "Precision is the share of what is found that is right. Recall is the share of what is right that is found."
        ),
        publish != settings.publish_threshold and _effect(state, settings.publish_threshold, publish),
    )


def _effect(state: PageState, saved: float, tried: float) -> mo.Html:
    moved = thresholds.crossing(open_run().store.snapshot(), saved, tried)
    rows, pager = state.paged(("crossing", tried), moved.height, 10)
    change = "would now be published" if tried < saved else "would no longer be published unasked"
    lines = [[f"{f['confidence']:.2f}", ticked(f["text"]), name_of(f["project"])] for f in moved[rows].to_dicts()]
    return el(
        "div.stack",
        heading(f"In your history, {counted(moved.height, 'facet')} {change}", "Your verdicts hold either way."),
        bool(lines) and table(["Confidence", "Facet", "Project"], lines),
        pager,
    )
