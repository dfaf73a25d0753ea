"""Two versions of a judge on the same turns: cue phrases for the local one, and prompts for a model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, read_text
from mind_dag.core.home import prompt_version_file
from mind_dag.settings.config import Extract
from mind_dag.sources.channels import PERSONAL
from mind_dag.stages.extract import llm
from mind_dag.stages.extract.direct import SampleTurn, shown
from mind_dag.stages.extract.replies import estimate_tokens
from mind_dag.stages.extract.scoring import Agreement, agreement
from mind_dag.stages.extract.turns import Finding, Judgement, Turn
from mind_dag.stages.kinds import KINDS, Kind
from mind_dag.stages.run import Run
from mind_dag.workbench import samples
from mind_dag.workbench.thresholds import judge_locally

MOST_CUED_TURNS = 200


class Pair(NamedTuple):
    record: SampleTurn
    before: Judgement
    after: Judgement


@dataclass(frozen=True)
class Comparison:
    sets: dict[str, list[Pair]]
    remarks: list[str] = field(default_factory=list)

    def scores(self, name: str, counts: Callable[[Finding], bool]) -> tuple[Agreement, Agreement]:
        records, before, after = zip(*self.sets[name], strict=True)
        return agreement(records, before, counts), agreement(records, after, counts)

    def differences(self) -> list[tuple[str, Pair]]:
        """The user's own turns first, each once."""
        found: dict[str, tuple[str, Pair]] = {}
        for name in (samples.VERDICTS, samples.HISTORY, samples.BUNDLED):
            for pair in self.sets[name]:
                if _gist(pair.before) != _gist(pair.after):
                    found.setdefault(pair.record["id"], (name, pair))
        return list(found.values())


def _gist(judgement: Judgement) -> set[tuple[str, str, str]]:
    return {(finding.quote, finding.text, finding.status) for finding in shown(judgement)}


def phrases_in(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))


def compare_cues(run: Run, cues: tuple[str, ...], muted: tuple[str, ...]) -> Comparison:
    before = run.config.extract
    after = replace(before, cues=cues, muted_cues=muted)
    changed = (set(cues) ^ set(before.cues)) | (set(muted) ^ set(before.muted_cues))
    own, total = samples.mentioning(run.store.snapshot(), changed, MOST_CUED_TURNS)
    sets = {samples.BUNDLED: samples.bundled(), samples.VERDICTS: samples.with_verdicts(run), samples.HISTORY: own}
    return Comparison(
        {
            name: list(map(Pair, records, judge_locally(records, before), judge_locally(records, after)))
            for name, records in sets.items()
        },
        [f"{total:,} of your turns have these phrases. The newest {len(own)} are compared."] * (total > len(own)),
    )


def analysis_named(name: str) -> Kind:
    return next(kind for kind in KINDS.values() if kind.analysis == name)


def earlier_prompts(home: Path, analysis: str) -> dict[str, str]:
    """The texts that the one in use has replaced, newest first, by the name to show."""
    files = sorted(home.glob(prompt_version_file(analysis, "*")), key=lambda path: -path.stat().st_mtime_ns)
    bundled = llm.load_prompts(None)[analysis].text
    saved = {f"version {path.suffixes[0][1:]}": read_text(path).strip() for path in files}
    return {name: text for name, text in saved.items() if text != bundled} | {"the bundled prompt": bundled}


def available_backends(settings: Extract) -> dict[str, Extract]:
    """The configured back end first, then whatever else is installed or has its settings."""
    has_server = settings.url and settings.model and settings.backend != "anthropic"
    ready = {"command": settings.command, "openai": has_server, "exchange": settings.exchange_dir}
    names = [settings.backend, *(name for name, given in ready.items() if given)]
    configured = [replace(settings, backend=name) for name in names if name != "local"]
    # A model's name means nothing to another back end.
    agents = [replace(settings, backend=name, model="") for name in llm.installed_agents() if name not in names]
    return {llm.backend_identity(each): each for each in (*configured, *agents)}


class Cost(NamedTuple):
    tokens: int
    turns: int
    own_turns: int


# By back end, analysis, prompt and turn. It lasts as long as the page, so that no version is paid for twice.
Replies = dict[str, Judgement]


class PromptTrial:
    def __init__(self, run: Run, settings: Extract, analysis: str, texts: tuple[str, str], size: int) -> None:
        self._home, self._settings, known = run.home, settings, analysis_named(analysis)
        self._prompts = [llm.Prompt(analysis, text.strip(), digest(text.strip())) for text in texts]
        decided = [r for r in samples.with_verdicts(run) if known.personal or r["source"] not in PERSONAL]
        self._sets = {
            samples.BUNDLED: samples.for_analysis(samples.bundled(), known.name, size),
            samples.VERDICTS: samples.for_analysis(decided, known.name, size),
            samples.HISTORY: samples.from_history(run.store.snapshot(), size, personal=known.personal),
        }

    def _key(self, prompt: llm.Prompt, turn_id: str) -> str:
        return digest(llm.backend_identity(self._settings), prompt.analysis, prompt.version, turn_id)

    def _unanswered(self, replies: Replies) -> Iterator[tuple[llm.Prompt, list[Turn]]]:
        records = {record["id"]: record for records in self._sets.values() for record in records}.values()
        for prompt in dict.fromkeys(self._prompts):
            wanted = [record for record in records if self._key(prompt, record["id"]) not in replies]
            if wanted:
                yield prompt, [Turn(record["id"], record["text"], record["previous"]) for record in wanted]

    def cost(self, replies: Replies) -> Cost:
        asks = list(self._unanswered(replies))
        ids = {turn.id for _, turns in asks for turn in turns}
        tokens = sum(llm.estimate_tokens(turns, [prompt], self._settings) for prompt, turns in asks)
        return Cost(tokens, len(ids), len(ids - {record["id"] for record in self._sets[samples.BUNDLED]}))

    def run(self, replies: Replies) -> Comparison:
        """The only place where the workbench calls a model."""
        backend, errors = llm.open_backend(self._settings, self._home), dict[str, None]()
        for prompt, turns in self._unanswered(replies):
            for answer in llm.ask(turns, [prompt], backend, self._settings, self._home):
                if answer.judgements is None:
                    errors[f"{self._settings.backend}: {answer.error}"] = None
                else:
                    keys = (self._key(prompt, turn.id) for turn in answer.turns)
                    replies.update(zip(keys, answer.judgements, strict=True))
        sets = {name: list(self._pairs(records, replies)) for name, records in self._sets.items()}
        if not any(sets.values()):
            raise MindError("; ".join(errors))
        missing = sum(map(len, self._sets.values())) - sum(map(len, sets.values()))
        return Comparison(sets, [f"{missing} turns have no answer and are left out.", *errors] if missing else [])

    def _pairs(self, records: Sequence[SampleTurn], replies: Replies) -> Iterator[Pair]:
        for record in records:
            before, after = (replies.get(self._key(prompt, record["id"])) for prompt in self._prompts)
            if before is not None and after is not None:
                yield Pair(record, before, after)


def cost_of_redoing(run: Run, analysis: str, text: str) -> Cost:
    """All analyses share one pass, so a new prompt for any of them has the whole history read again."""
    turns = int(run.store.snapshot().read("digests", columns=["turn_count"])["turn_count"].sum())
    tokens = estimate_tokens(run, run.config.extract, llm.Prompt(analysis, text, ""))
    return Cost(tokens, turns, turns)
