"""The two charts, as plain SVG and CSS."""

from collections.abc import Callable
from datetime import date, timedelta

import marimo as mo

from mind_dag.core.plurals import counted
from mind_dag.stages.extract.scoring import Agreement
from mind_dag.workbench.views.markup import el

WEEKS = 26
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 480, 250, 42, 14, 22, 40


def curves(points: dict[float, Agreement], saved: float, tried: float) -> mo.Html:
    low, high = min(points), max(points)

    def x(threshold: float) -> float:
        return round(_LEFT + (min(max(threshold, low), high) - low) / (high - low) * (_WIDTH - _LEFT - _RIGHT), 1)

    def y(share: float) -> float:
        return round(_TOP + (1 - share) * (_HEIGHT - _TOP - _BOTTOM), 1)

    parts = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        parts.append(el("line.grid", x1=x(low), x2=x(high), y1=y(share), y2=y(share)))
        parts.append(el("text", f"{share:.0%}", x=_LEFT - 8, y=y(share) + 4, text_anchor="end"))
    parts += [el("text", f"{step:.1f}", x=x(step), y=y(0) + 16, text_anchor="middle") for step in list(points)[::2]]
    parts.append(el("text", "publish threshold", x=_WIDTH / 2, y=_HEIGHT - 4, text_anchor="middle"))
    for threshold, name in {tried: "tried", saved: "saved"}.items():
        parts.append(el(f"line.{name}", x1=x(threshold), x2=x(threshold), y1=y(0), y2=y(1) - 4))
    parts.append(el("text", f"{tried:.2f}", x=x(tried), y=_TOP - 9, text_anchor="middle"))
    # Where nothing is published, precision means nothing.
    precision = {step: score.precision for step, score in points.items() if score.precision}
    for name, line in (("precision", precision), ("recall", {step: score.recall for step, score in points.items()})):
        parts.append(el(f"polyline.{name}", points=" ".join(f"{x(step)},{y(share)}" for step, share in line.items())))
        for step, share in line.items():
            tip = el("title", f"{name} {share:.0%} at {step:.2f}")
            parts.append(el(f"circle.{name}", tip, cx=x(step), cy=y(share), r=3.5))
    drawing = el("svg", parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label="Precision and recall")
    key = el("div.key", el("span.precision", "● precision"), el("span.recall", "● recall"))
    return el("div.chart", drawing, key)


def calendar(counts: dict[date, int], last: date, chosen: date, opener: Callable[[date], mo.Html]) -> mo.Html:
    """A column for each week up to `last`. An unseen button lies over each day that has something to show."""
    first = last - timedelta(days=last.weekday() + 7 * (WEEKS - 1))
    ranked = sorted(counts.values())
    quartiles = [ranked[len(ranked) * quarter // 4] for quarter in (1, 2, 3)]
    cells = [el("span.label", name) for name in ("", "Mon", "", "Wed", "", "Fri", "", "Sun")]
    for day in (first + timedelta(days=offset) for offset in range(7 * WEEKS)):
        if not day.weekday():
            sunday = day + timedelta(days=6)
            cells.append(el("span.label", sunday.day <= 7 and f"{sunday:%b %Y}".removesuffix(f" {last.year}")))
        count = counts.get(day, 0)
        level = bool(count) + sum(count >= quartile for quartile in quartiles)
        name = f"div.day.level{level}" + ".chosen" * (day == chosen)
        cells.append(el(name, opener(day) if count else None, title=f"{day:%a} {day}: {counted(count, 'event')}"))
    return el("div.calendar", cells)
