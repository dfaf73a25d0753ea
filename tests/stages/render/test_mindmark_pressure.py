"""Context use, from the tail of a transcript."""

import json
import os

import pytest
from support import write

from mind_dag.stages.render.mindmark.pressure import pressure_of, usage_of


@pytest.fixture(autouse=True)
def no_declared_window(monkeypatch):
    for name in ("CLAUDE_CODE_MAX_CONTEXT_TOKENS", "CLAUDE_CODE_DISABLE_1M_CONTEXT", "ANTHROPIC_MODEL"):
        monkeypatch.delenv(name, raising=False)


def reply(tokens, model="claude-sonnet-4-5-20250929", **fields):
    usage = {"input_tokens": 5, "cache_read_input_tokens": tokens - 105, "output_tokens": 100}
    return {"type": "assistant", "message": {"model": model, "usage": usage}, **fields}


def token_count(last):
    info = {"total_token_usage": {"total_tokens": 9_000_000}, "last_token_usage": {"total_tokens": last}}
    payload = {"type": "token_count", "info": last and info | {"model_context_window": 250_000}}
    return {"type": "event_msg", "payload": payload}


@pytest.fixture
def transcript(tmp_path):
    def of(*records):
        lines = (each if isinstance(each, bytes) else json.dumps(each).encode() for each in records)
        return write(tmp_path / "session.jsonl", b"\r\n".join(lines))

    return of


@pytest.mark.parametrize(
    ("tokens", "pressure"),
    [
        (99_999, "low"),
        (100_000, "medium"),
        (139_999, "medium"),
        (140_000, "high"),
        (170_000, "high"),
        (170_001, "critical"),
    ],
)
def test_the_thresholds(transcript, tokens, pressure):
    assert pressure_of(transcript(reply(190_000), reply(tokens))) == pressure


def test_what_follows_the_last_reply_is_passed_over(transcript):
    output = {"type": "user", "message": {"content": "x" * 900_000}, "toolUseResult": {"usage": {"input_tokens": 9}}}
    failed = {"type": "assistant", "message": {"model": "<synthetic>", "usage": {"input_tokens": 0}}}
    odd = [b'["usage"]', b'{"type":"assistant","message":{"usage":{"input_tokens":"7"}}}', b'\xff{"usage": {"inp']
    assert usage_of(transcript(reply(150_000), reply(900, isSidechain=True), output, failed, *odd)).used == 150_000


def test_only_the_last_pass_of_a_reply_counts(transcript):
    record = reply(160_000)
    record["message"]["usage"]["iterations"] = [{"type": "message", "input_tokens": n} for n in (79_000, 81_000)]
    assert usage_of(transcript(record)).used == 81_000


def test_a_compaction_ends_the_pressure(transcript):
    boundary = {"type": "system", "subtype": "compact_boundary", "compactMetadata": {"preTokens": 180_000}}
    assert pressure_of(transcript(reply(180_000), boundary)) == "low"
    boundary["compactMetadata"]["postTokens"] = 12_000
    assert usage_of(transcript(reply(180_000), boundary)).used == 12_000
    assert pressure_of(transcript(token_count(240_000), {"type": "compacted", "payload": {}})) == "low"


def test_codex_states_its_window_and_its_running_total_is_not_the_context(transcript):
    path = transcript(token_count(10_000), token_count(180_000), token_count(None))
    assert (usage_of(path)[2:4], pressure_of(path)) == ((180_000, 250_000), "high")


def test_the_window_of_claude_code_is_inferred(transcript, isolated, monkeypatch):
    def window(*arguments):
        return usage_of(transcript(reply(*arguments))).window

    assert window(50_000, "claude-opus-4-20250514") == window(201_000) == window(50_000, "other") == 200_000
    assert window(300_000) == window(50_000, "claude-opus-4-7") == window(50_000, "claude-sonnet-5") == 1_000_000
    write(isolated / ".claude" / "settings.json", '{"model": "sonnet[1m]"}')
    assert window(50_000) == 1_000_000
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_1M_CONTEXT", "1")
    assert window(50_000, "claude-opus-4-7") == 200_000
    monkeypatch.setenv("CLAUDE_CODE_MAX_CONTEXT_TOKENS", "64000")
    assert window(50_000) == 64_000


def test_without_a_transcript_the_pressure_is_low(tmp_path, transcript):
    os.mkfifo(tmp_path / "pipe")
    for path in (None, tmp_path, tmp_path / "absent", tmp_path / "pipe", tmp_path / "a\0b", transcript()):
        assert pressure_of(path) == "low"
