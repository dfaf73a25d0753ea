"""The extractor on its own: `mind extract` and `mind eval`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mind_dag.cli.common import json_option

if TYPE_CHECKING:
    from mind_dag.stages.extract.direct import SampleTurn
    from mind_dag.stages.extract.turns import Judgement

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_exchange = click.option(
    "--exchange", type=click.Path(file_okay=False), metavar="DIR", help="Write prompts here, and read their replies."
)


def _judged(file: Path, exchange: str | None) -> tuple[list[SampleTurn], list[Judgement]]:
    import os

    from msgspec.structs import replace

    from mind_dag.cli.terminal import TerminalReporter
    from mind_dag.core.home import mind_home
    from mind_dag.settings.config import load_config
    from mind_dag.stages.extract.direct import judge_records, read_turns

    home, warn = mind_home(), TerminalReporter().warn
    settings = load_config(home).extract
    if exchange:
        settings = replace(settings, backend="exchange", exchange_dir=os.path.abspath(exchange))
    records = list(read_turns(file, warn))
    return records, judge_records(records, settings, home, warn)


@click.command()
@click.argument("file", type=_FILE)
@_exchange
def extract(file: Path, exchange: str | None) -> None:
    """Run the extractor on JSON Lines of {id, text, previous}, with no store."""
    from mind_dag.cli.terminal import print_json
    from mind_dag.stages.extract.direct import shown

    for record, judgement in zip(*_judged(file, exchange), strict=True):
        print_json({"id": record["id"], "score": judgement.score, "facets": shown(judgement)})


@click.command("eval")
@click.argument("file", type=_FILE, required=False)
@_exchange
@json_option
def evaluate(file: Path | None, exchange: str | None, as_json: bool) -> None:
    """Score the extractor on labelled turns: FILE, or the bundled set."""
    from mind_dag.cli.terminal import print_json, say
    from mind_dag.core.bundled import data_path
    from mind_dag.stages.extract import scoring

    report = scoring.evaluate(*_judged(file or data_path("eval", "turns.jsonl"), exchange))
    if as_json:
        print_json([report])
        return
    say(f"{report['turns']} turns, {report['keeps']} worth keeping")
    for name in ("published", "suggested"):
        say(f"{name}: " + ", ".join(f"{measure} {value:.2f}" for measure, value in report[name].items()))
    say(f"average precision: {report['average_precision']:.2f}")
    say(f"recall in the top fifth: {report['recall_in_top_fifth']:.2f}")


COMMANDS = (extract, evaluate)
