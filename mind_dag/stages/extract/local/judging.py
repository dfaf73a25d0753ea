"""From a turn's passages to its findings."""

import math
import re
from collections.abc import Sequence
from typing import Literal

from mind_dag.settings.config import Extract
from mind_dag.sources.authorship.pastes import is_typed
from mind_dag.stages.extract.local import model
from mind_dag.stages.extract.local.lexicon import UNSPACED, Reading, read
from mind_dag.stages.extract.local.limits import condition_of, last_limit, limits
from mind_dag.stages.extract.local.occasions import Reach, reaches
from mind_dag.stages.extract.local.passages import Passage, passages_of
from mind_dag.stages.extract.local.patterns import PERSONAL, evidence, matches
from mind_dag.stages.extract.local.prose import LONGEST_QUOTE, Span, prose_of
from mind_dag.stages.extract.local.wording import could_be_rule, permits, stands_alone, tidy, unlisted
from mind_dag.stages.extract.shorten import GAP
from mind_dag.stages.extract.turns import Finding, Judgement, Turn
from mind_dag.stages.kinds import PERSONAL_KINDS

_NEAR_MISS = 0.15
# What is not said outright, however likely, stays under the default publish threshold.
_MOST_IF_IMPLIED = 0.69
_CUED = 0.95
_MOST_PLAIN_SENTENCES = 12
# A personal line in a committed file costs more than a rule in a private one.
_PERSONAL_SHARE = 0.25
_ABOUT_OTHERS = r" (?:FAMILY|(?:MY|OUR) (?:\w+ )?PERSON|PERSON (?:is )?NAME|is PERSON|(?:MY|OUR) ROLE) "
_THIRD_PERSON = frozenset(("she", "shes", "he", "hes", "him", "his", "her"))
_OF_ONESELF = r" (?:I|IAM|MY|LIKE) |^ PRIVATE (?:a|an|NAME|to|at|for|in|is|x $)"
_MAYBE_A_NAME = (
    r"^ xs? (?:xs (?!can|are|have|do|DONT|, )|(?:is|has|will|xed|NOT|USUALLY|USE) )| NAME (?:xs|is|has|will|xed) "
)
_SURELY_SOMEBODY = 0.3
_SHARE_OF_CONFIDENCE = {Reach.NOWHERE: 0.3, Reach.THIS_JOB: 0.6, Reach.UNSURE: 0.85, Reach.LASTING: 1.0}
_ENDINGS = (".", "!", "?", ":", ",", "。", "！")
_ABOUT_SELF = r" PRIVATE | (?:IAM|I) (?:\w+ ){0,3}(?:SKILL|ROLE) "


def judge_turn(turn: Turn, settings: Extract) -> Judgement:
    prose = prose_of(turn.text)
    passages = passages_of(turn, prose)
    if prose.templated:
        # A template says the same in every thread, so even a doubtful finding from one would become a rule.
        return Judgement(_NEAR_MISS * max(map(_confidence, passages), default=0.0))
    # A stray order beside a paste, or deep in a long text, is too often part of it.
    is_plain = not prose.pasted_lines and len(passages) <= _MOST_PLAIN_SENTENCES
    findings: dict[str, Finding] = {}
    confidences = []
    sentences, taken = [passage.sentence for passage in passages], -1
    for at, (passage, reach) in enumerate(zip(passages, reaches(turn.text, passages), strict=True)):
        span, confidence, is_muted = _with_user_cues(turn.text, passage, settings)
        if not _has_phrase(passage.sentence.of(turn.text), settings.cues):
            confidence *= _SHARE_OF_CONFIDENCE[reach]
        else:
            reach = Reach.LASTING
        confidences.append(confidence)
        if reach == Reach.NOWHERE or at <= taken:
            continue
        is_near = confidence >= min(_NEAR_MISS, settings.review_threshold, settings.publish_threshold)
        if not is_near and not (is_plain and (could_be_rule(span.of(turn.text)) or permits(span.of(turn.text)))):
            continue
        status = "doubtful" if is_muted else _status(confidence, span.of(turn.text), settings)
        if at and status == "candidate" and (joined := _with_antecedent(turn.text, span, passages[at - 1].sentence)):
            first = passages[at - 1].span.of(turn.text)
            if not _has_phrase(joined.of(turn.text), settings.muted_cues):
                if first in findings:
                    confidence = max(confidence, findings.pop(first).confidence)
                span, status = joined, _status(confidence, joined.of(turn.text), settings)
        facet_type, last = _facet_type(read(span.of(turn.text))), at
        if facet_type not in PERSONAL_KINDS and (status != "doubtful" or could_be_rule(span.of(turn.text))):
            last = last_limit(turn.text, sentences, at, is_sure=status != "doubtful")
            last = _before_personal(turn.text, sentences, at, last)
            if status != "doubtful":
                taken = last
        quote, line = _worded(turn.text, span, sentences, at, last)
        added = [sentence.of(turn.text) for sentence in sentences[at + 1 : last + 1]]
        if status == "active" and (GAP in line or reach != Reach.LASTING or any(map(_may_name_somebody, added))):
            status = "candidate"
        if status == "active" and not is_typed(quote, turn.text):
            status = "candidate"
        findings[quote] = Finding(facet_type, quote, line, confidence, status)
    return Judgement(_score(confidences), tuple(findings.values()))


def _before_personal(text: str, sentences: list[Span], at: int, last: int) -> int:
    """A remark on a person after a rule stays out of its line, unless it is the rule's exception."""
    while last > at and not limits(words := sentences[last].of(text)) and _tells_of_others(read(words)):
        last -= 1
    return last


def _tells_of_others(reading: Reading) -> bool:
    return matches(_ABOUT_OTHERS, reading.shape) or not _THIRD_PERSON.isdisjoint(reading.words)


def _may_name_somebody(sentence: str) -> bool:
    """A capital at the start hides whether "Dana dislikes that" is about a person, so the owner is asked."""
    reading = read(sentence)
    return _tells_of_others(reading) or (
        sentence[0].isupper() and not limits(sentence) and matches(_MAYBE_A_NAME, reading.shape)
    )


def _worded(text: str, span: Span, sentences: list[Span], at: int, last: int) -> tuple[str, str]:
    """The quote, and the line: the rule with its condition and exceptions, and a mark where any words are missing."""
    condition = condition_of(text, sentences, at)
    parts = [span, *sentences[at + 1 : last + 1]]
    if last > at:
        parts[0] = span._replace(end=sentences[at].end)
    fitting = [part for part in parts if part.end - span.start <= LONGEST_QUOTE] or [span]
    line = tidy(fitting[0].of(text))
    for part in fitting[1:]:
        line += (" " if line.endswith(_ENDINGS) else "; ") + unlisted(part.of(text))
    if condition and condition.end <= span.start:
        line = f"{tidy(condition.of(text))} {line}"
    if sentences[at].cut_before:
        line = f"{GAP} {line}"
    if len(fitting) < len(parts) or sentences[last].cut_after:
        line = f"{line} {GAP}"
    return text[span.start : fitting[-1].end], line


def personal_type(text: str) -> str | None:
    """The type of a text that is plainly about a person. One that only resembles such texts has none."""
    for sentence in prose_of(text, anyones=True).sentences:
        reading = read(sentence.of(text))
        if (found := _facet_type(reading)) in PERSONAL_KINDS and _names_somebody(reading):
            return found
    return None


def _names_somebody(reading: Reading) -> bool:
    if _tells_of_others(reading):
        return True
    if matches(_OF_ONESELF, reading.shape):
        return "PROJECT" not in reading.classes
    return model.type_shares(model.vector(reading))["relationship_context"] >= _SURELY_SOMEBODY


def _score(confidences: list[float]) -> float:
    """The best sentence decides, and the next two add a little."""
    best = sorted(confidences, reverse=True)[:3]
    return 1 - math.prod(1 - confidence / 2**rank for rank, confidence in enumerate(best))


def _with_user_cues(text: str, passage: Passage, settings: Extract) -> tuple[Span, float, bool]:
    """What to quote, how sure it is, and whether the user has muted it."""
    sentence = passage.sentence.of(text)
    if _has_phrase(sentence, settings.muted_cues):
        return passage.span, min(_confidence(passage), _NEAR_MISS), True
    if _has_phrase(sentence, settings.cues):
        return passage.sentence, max(_CUED, settings.publish_threshold), False
    return passage.span, _confidence(passage), False


def _confidence(passage: Passage) -> float:
    chance = 1 / (1 + math.exp(-passage.log_odds))
    return round(chance if passage.outright else _MOST_IF_IMPLIED * math.tanh(chance / _MOST_IF_IMPLIED), 4)


def _status(confidence: float, quote: str, settings: Extract) -> Literal["active", "candidate", "doubtful"]:
    if confidence >= settings.publish_threshold and stands_alone(quote):
        return "active"
    return "candidate" if confidence >= min(settings.review_threshold, settings.publish_threshold) else "doubtful"


def _with_antecedent(text: str, span: Span, before: Span) -> Span | None:
    """Takes in the sentence before, if this one needs it: "The seeds are shared. Never edit them." """
    joined = Span(before.start, span.end)
    is_adjacent = not text[before.end : span.start].strip(" \u3000")
    if not is_adjacent or joined.end - joined.start > LONGEST_QUOTE or stands_alone(span.of(text)):
        return None
    return joined if stands_alone(before.of(text)) else None


def _facet_type(reading: Reading) -> str:
    if _tells_of_others(reading):
        return "relationship_context"
    if matches(_ABOUT_SELF, reading.shape):
        return "self_knowledge"
    shares = model.type_shares(model.vector(reading))
    personal = ("self_knowledge", "relationship_context")
    if sum(shares[name] for name in personal) >= _PERSONAL_SHARE or evidence(reading).outright & PERSONAL:
        return max(personal, key=shares.__getitem__)
    return max(shares, key=shares.__getitem__)


def _has_phrase(sentence: str, phrases: Sequence[str]) -> bool:
    return any(phrase.strip() and re.search(_phrase_pattern(phrase), _plain(sentence)) for phrase in phrases)


def _phrase_pattern(phrase: str) -> str:
    """Whole words only, in the scripts that have spaces."""
    phrase, letter = _plain(phrase), rf"[^\W{UNSPACED}]"
    before = f"(?<!{letter})" if re.match(letter, phrase[:1]) else ""
    after = f"(?!{letter})" if re.match(letter, phrase[-1:]) else ""
    return before + re.escape(phrase) + after


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())
