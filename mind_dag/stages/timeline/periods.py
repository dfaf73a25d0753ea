"""Days and weeks as people name them, in the user's own time zone."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from mind_dag.core.errors import MindError
from mind_dag.sources.times import parse_time
from mind_dag.store import Snapshot
from mind_dag.store.schemas import SHARD

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS_IN = {"d": 1, "w": 7, "m": 30, "y": 365}


class Period(NamedTuple):
    first: date
    last: date

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first, time()).astimezone(UTC)

    @property
    def end(self) -> datetime:
        """The first moment after it. Where the clocks change, a day has 23 or 25 hours."""
        return datetime.combine(self.last + timedelta(days=1), time()).astimezone(UTC)


def shards_active_in(snapshot: Snapshot, period: Period) -> set[str]:
    import polars as pl

    during = pl.col("ts").is_between(period.start, period.end, closed="left")
    return set(snapshot.read("raw_events", columns=[SHARD], where=during)[SHARD].unique())


def week_of(day: date) -> Period:
    monday = day - timedelta(days=day.weekday())
    return Period(monday, monday + timedelta(days=6))


def parse_period(when: str, today: date) -> Period:
    try:
        period = _parse(" ".join(when.lower().split()), today)
        if not date(1970, 1, 3) <= period.first <= period.last < date(2200, 1, 1):
            raise ValueError("it is out of range, or ends before it starts")
    except (ValueError, OverflowError) as error:
        raise MindError(
            f"cannot tell when {when!r} is ({error}). Try yesterday, friday, last week, 3 days ago, 2026-01-31, "
            "2026-W05 or 2026-01-01..2026-01-15."
        ) from error
    return period


def _parse(words: str, today: date) -> Period:
    if ".." in words:
        first, _, last = words.partition("..")
        return Period(_parse(first.strip(), today).first, _parse(last.strip() or "today", today).last)
    if words in ("week", "this week", "last week"):
        return week_of(today - timedelta(days=7 * (words == "last week")))
    if words.startswith("week of "):
        return week_of(_parse(words[8:], today).first)
    if week := re.fullmatch(r"(\d{4})-?w(\d\d?)", words):
        return week_of(date.fromisocalendar(int(week[1]), int(week[2]), 1))
    if month := re.fullmatch(r"(\d{4})-(\d\d)", words):
        start = date(int(month[1]), int(month[2]), 1)
        return Period(start, (start + timedelta(days=31)).replace(day=1) - timedelta(days=1))
    if span := re.fullmatch(r"(?:last )?(\d+) ?(d|w|m|y)(?:ay|eek|onth|ear)?s?( ago)?", words):
        day = today - timedelta(days=int(span[1]) * _DAYS_IN[span[2]])
        return (week_of(day) if span[2] == "w" else Period(day, day)) if span[3] else Period(day, today)
    name = words.removeprefix("last ")
    if words in ("today", "yesterday"):
        day = today - timedelta(days=words == "yesterday")
    elif weekday := [number for number, full in enumerate(_WEEKDAYS) if name in (full, full[:3])]:
        back = (today.weekday() - weekday[0]) % 7
        day = today - timedelta(days=back or 7 * (name != words))
    else:
        day = parse_time(words).astimezone().date()
    return Period(day, day)
