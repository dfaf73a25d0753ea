"""The sections of the prompt tuning notebook."""

import contextlib
from functools import partial
from typing import TypedDict

import marimo as mo

from mind_dag.core.errors import MindError
from mind_dag.core.plurals import counted
from mind_dag.settings.config import Extract
from mind_dag.stages.extract import llm
from mind_dag.stages.extract.direct import shown
from mind_dag.stages.extract.turns import Judgement
from mind_dag.stages.kinds import KINDS
from mind_dag.stages.run import Run
from mind_dag.workbench import samples, trials
from mind_dag.workbench.deciding import save_extract_settings
from mind_dag.workbench.thresholds import is_published, is_suggested
from mind_dag.workbench.views.cards import TONES
from mind_dag.workbench.views.markup import chip, el, heading, hint, nothing, quoted_in, table, ticked
from mind_dag.workbench.views.page import PageState, open_run, section
from mind_dag.workbench.wording import STATUSES

_LABELS = {"keep": ("Should be kept", "good"), "drop": ("Should be dropped", "bad")}


def _change(before: float, after: float) -> mo.Html:
    points = round(100 * after) - round(100 * before)
    if not points:
        return el("span", f"{after:.0%}")
    return el("span", f"{before:.0%} → {after:.0%} ", chip(f"{points:+}", "good" if points > 0 else "bad"))


def _findings(title: str, judgement: Judgement) -> mo.Html:
    lines = [el("div", chip(STATUSES[f.status], TONES[f.status]), ticked(f.text)) for f in shown(judgement)]
    return el("div", el("div.meta", title), lines or hint("Nothing"))


def _difference(name: str, pair: trials.Pair, titles: tuple[str, str]) -> mo.Html:
    label = _LABELS.get(pair.record.get("label", ""))
    before, after = set(shown(pair.before)), set(shown(pair.after))
    changed = sorted(before ^ after, key=lambda finding: (finding not in after, finding.quote))
    return el(
        "article.card.thirds",
        el("div", el("div.meta", label and chip(*label), name), quoted_in(pair.record["text"], changed[0].quote)),
        map(_findings, titles, (pair.before, pair.after)),
    )


def _comparison(state: PageState, key: object, comparison: trials.Comparison, titles: tuple[str, str]) -> mo.Html:
    scores = [
        [f"{name} ({counted(len(comparison.sets[name]), 'turn')})", level, *map(_change, *comparison.scores(name, fit))]
        for name in (samples.BUNDLED, samples.VERDICTS)
        for level, fit in (("Published", is_published), ("Published or offered", is_suggested))
        if comparison.sets[name]
    ]
    differences = comparison.differences()
    rows, pager = state.paged(("differences", repr(key)), len(differences), 8)
    return el(
        "div.stack",
        heading(f"{titles[0]} → {titles[1].lower()}"),
        table(["Turns", "Counting", "Precision", "Recall", "F1"], scores),
        not comparison.sets[samples.VERDICTS]
        and hint("Accept and reject some facets under Extraction quality to be scored on your own verdicts too."),
        map(hint, comparison.remarks),
        heading(f"They differ on {counted(len(differences), 'turn')}") if key else None,
        [_difference(name, pair, titles) for name, pair in differences[rows]],
        pager,
    )


def cue_boxes() -> mo.ui.dictionary:
    settings = open_run().config.extract

    def box(label: str, phrases: tuple[str, ...], example: str) -> mo.ui.text_area:
        return mo.ui.text_area("\n".join(phrases), example, debounce=400, rows=4, label=label, full_width=True)

    return mo.ui.dictionary(
        {
            "cues": box("Cue phrases: a sentence with one is published", settings.cues, "house rule"),
            "muted": box("Muted phrases: a sentence with one is not", settings.muted_cues, "in this mock-up"),
        }
    )


def cue_form(boxes: mo.ui.dictionary) -> mo.Html:
    about = hint("Teach the local judge how you talk, one phrase a line. Trying them is free, and nothing is sent.")
    return el("div.stack", about, el("div.halves", [el("div", box) for box in boxes.values()]))


@section
def cue_report(state: PageState, cues: str, muted: str) -> mo.Html:
    run, tried = open_run(), (trials.phrases_in(cues), trials.phrases_in(muted))
    settings = run.config.extract
    changed = tried != (settings.cues, settings.muted_cues)
    saving = partial(save_extract_settings, state.home, cues=list(tried[0]), muted_cues=list(tried[1]))
    save = partial(state.change, "Phrases saved", saving, "Saving, and judging your history again…")
    return el(
        "div.stack",
        el(
            "div.buttons",
            state.button("Save phrases", save, "success", off=not changed),
            not changed and hint("These are the phrases in use. Add or remove one to compare."),
        ),
        settings.backend != "local"
        and hint(f"These belong to the local judge, which only stands in until `{settings.backend}` has answered."),
        _comparison(state, changed and tried, trials.compare_cues(run, *tried), ("In use", "Your draft")),
    )


def analysis_choice() -> mo.ui.dropdown:
    names = {kind.label: kind.analysis for kind in KINDS.values() if not kind.between_turns}
    return mo.ui.dropdown(names, next(iter(names)), label="Analysis", full_width=True)


class TrialOptions(TypedDict):
    settings: Extract | None
    size: int


def trial_options() -> mo.ui.dictionary:
    backends: dict[str, Extract | None] = {**trials.available_backends(open_run().config.extract)} or {
        "None is set up": None
    }
    sizes = {f"{size} turns of each set": size for size in (20, 50, 100, 200)}
    return mo.ui.dictionary(
        {
            "settings": mo.ui.dropdown(backends, next(iter(backends)), label="Back end", full_width=True),
            "size": mo.ui.dropdown(sizes, list(sizes)[1], label="Sample", full_width=True),
        }
    )


def prompt_inputs(analysis: str) -> tuple[mo.ui.text_area, mo.ui.dropdown]:
    home, text = open_run().home, ""
    earlier: dict[str, str | None] = {"the prompt in use": None}
    with contextlib.suppress(MindError):  # the report below names a prompt file that cannot be read
        text = llm.load_prompts(home)[analysis].text
        earlier |= trials.earlier_prompts(home, analysis)
    return (
        mo.ui.text_area(text, debounce=250, rows=10, label="Your draft", full_width=True),
        mo.ui.dropdown(earlier, next(iter(earlier)), label="Compare with", full_width=True),
    )


def prompt_form(analysis: mo.Html, baseline: mo.Html, options: mo.ui.dictionary, draft: mo.Html) -> mo.Html:
    controls = [el("div", control) for control in (analysis, baseline, *options.values())]
    return el("div.stack", el("div.controls", controls), draft)


@section
def prompt_report(state: PageState, analysis: str, draft: str, baseline: str | None, options: TrialOptions) -> mo.Html:
    run, draft = open_run(), draft.strip()
    in_use = llm.load_prompts(run.home)[analysis]
    asked = (analysis, baseline or in_use.text, draft, options["settings"], options["size"])
    tried, comparison = state.notes.get(("trial", analysis), (None, None))
    titles = ("Before", "Your draft")
    return el(
        "div.stack",
        el("div.halves", _trying(state, run, asked), _saving(state, run, in_use, draft)),
        comparison and tried != asked and el("div.reason", "This is the last run. Something above has changed since."),
        comparison and _comparison(state, tried, comparison, titles),
    )


def _trying(state: PageState, run: Run, asked: tuple[str, str, str, Extract | None, int]) -> mo.Html:
    analysis, baseline, draft, settings, size = asked
    if not settings:
        advice = "Trying a prompt needs a model: install `claude` or `codex`, or set `extract.backend` in config.toml."
        return nothing(f"{advice} Cue phrases need none.")
    trial = trials.PromptTrial(run, settings, analysis, (baseline, draft), size)
    replies = state.notes.setdefault("replies", {})
    cost, name = trial.cost(replies), llm.backend_identity(settings)

    def compare() -> str:
        state.notes["trial", analysis] = asked, trial.run(replies)
        return "Compared. Nothing was saved."

    price = (
        f"Sends {counted(cost.turns, 'turn')} to `{name}`, {cost.own_turns:,} of them yours, with secrets redacted: "
        f"about {cost.tokens:,} tokens, plus the replies. "
        if cost.turns
        else "Both versions have been answered, so nothing is sent. "
    )
    budget = f"Today {llm.spent_today(run.home):,} of {settings.daily_token_budget:,} are spent."
    start = partial(state.start, f"Asking {name}…", compare)
    label = f"Run for about {cost.tokens:,} tokens" if cost.turns else "Compare"
    button = state.button(label, start, "warn" if cost.turns else "neutral", off=not draft)
    return el("div.card", heading("Try it", price + budget), el("div.buttons", button))


def _saving(state: PageState, run: Run, in_use: llm.Prompt, draft: str) -> mo.Html:
    def save() -> str:
        version = llm.save_prompt(state.home, in_use.analysis, draft).version
        return f"Saved as version {version}. {next_use}"

    changed = bool(draft) and draft != in_use.text
    if run.config.extract.backend == "local":
        next_use = effect = "The judge is local, so prompts wait until you choose a model, as with `mind judge claude`."
    else:
        next_use = effect = "The daemon or the next `mind index` reads your whole history again."
        if changed:
            cost = trials.cost_of_redoing(run, in_use.analysis, draft)
            effect += (
                f" That is {counted(cost.turns, 'turn')} and about {cost.tokens:,} tokens, within the daily budget."
            )
    button = state.button("Save prompt", partial(state.start, "Saving…", save), "success", off=not changed)
    return el("div.card", heading("Use it", f"Version {in_use.version} is in use. {effect}"), el("div.buttons", button))
