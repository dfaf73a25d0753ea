"""A real small chat model, in this process and behind a real server. Skipped without the `transformers` extra."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from threading import Event

import pytest
from msgspec.structs import replace
from servers import serving

from mind_dag.settings.config import Extract
from mind_dag.stages.extract.llm import ask, estimate_tokens, open_backend, spent_today, turn_prompts
from mind_dag.stages.extract.llm.failures import Failure, TooLong
from mind_dag.stages.extract.turns import Turn

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
IN_PROCESS = Extract(backend="transformers", model=MODEL)
TURNS = [Turn("a", "From now on, sign every commit."), Turn("b", "Move the logo to the left.")]

pytestmark = pytest.mark.skipif(not (find_spec("transformers") and find_spec("torch")), reason="needs the extra")


@pytest.fixture(scope="module")
def in_process():
    return open_backend(IN_PROCESS, None)


@pytest.fixture(scope="module", params=["transformers", "openai"])
def model(request):
    if request.param == "transformers":
        yield IN_PROCESS, request.getfixturevalue("in_process")
        return
    if not all(map(find_spec, ("fastapi", "openai", "accelerate"))):
        pytest.skip("needs transformers[serving]")
    program = Path(sys.executable).with_name("transformers")
    command = [program, "serve", MODEL, "--device", "cpu", "--dtype", "float32", "--host", "127.0.0.1", "--port"]
    with serving(command, env={**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1"}) as url:
        settings = Extract(backend="openai", model=MODEL, url=url)
        yield settings, open_backend(settings, None)


def test_the_model_answers_and_a_cut_off_reply_is_noticed(model):
    _, backend = model
    reply = backend.complete("What is the capital of France? Answer in one sentence.", 60, Event())
    assert "Paris" in reply.text
    assert reply.tokens > 10
    assert not reply.cut_off
    assert backend.complete("Tell a long story.", 4, Event()).cut_off


def test_the_real_prompt_is_answered_in_its_format_and_paid_for(model, tmp_path, monkeypatch):
    settings, backend = model
    replies, complete = [], backend.complete
    monkeypatch.setattr(backend, "complete", lambda *asked: replies.append(complete(*asked)) or replies[-1])
    # A model this small begins in the right format, and then copies the prompt's example until it is stopped.
    monkeypatch.setattr("mind_dag.stages.extract.llm.calls.REPLY_TOKENS", (12, 12))
    monkeypatch.setattr("mind_dag.stages.extract.llm.calls._HALVINGS", 0)
    prompts = turn_prompts(None)
    (answer,) = ask(TURNS, prompts, backend, settings, tmp_path)
    (reply,) = replies
    assert '"findings":' in reply.text
    assert (answer.turns, answer.judgements) == (tuple(TURNS), None)
    assert answer.error == "the reply was cut off; lower extract.batch_tokens"
    # The budget holds back a quarter more than the estimate, so a real tokenizer must stay within that.
    assert spent_today(tmp_path) == reply.tokens == pytest.approx(estimate_tokens(TURNS, prompts, settings), rel=0.25)


def test_a_prompt_beyond_the_window_is_refused(in_process):
    with pytest.raises(TooLong, match=r"extract\.batch_tokens"):
        in_process.complete("word " * 9000, 200, Event())


def test_a_slow_generation_is_stopped():
    backend = open_backend(replace(IN_PROCESS, timeout_seconds=0.001), None)
    with pytest.raises(Failure, match=r"extract\.timeout_seconds"):
        backend.complete("Tell a long story.", 2000, Event())


def test_a_folder_with_no_model_is_named(tmp_path):
    backend = open_backend(replace(IN_PROCESS, model=str(tmp_path)), None)
    with pytest.raises(Failure, match=r"cannot load .*extract\.model"):
        backend.complete("Hello.", 10, Event())
