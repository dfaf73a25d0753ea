"""What decides which turns are worth remembering. No language model is called."""

from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec

from mind_dag.admin.doctor.findings import Check, Finding, Subject, failure, ok, warning
from mind_dag.core.errors import MindError
from mind_dag.stages.extract import llm, local, replies
from mind_dag.stages.extract.turns import Turn

_PLAIN_RULE = "From now on, always run the tests before you commit."


def local_judge(subject: Subject) -> Iterator[Finding]:
    """It stands in for any other back end, so it has to work whichever is chosen."""
    remedy = "Reinstall mind-dag."
    try:
        (judgement,) = local.judge([Turn("", _PLAIN_RULE)])
    except Exception as error:  # a damaged weights file may fail in any way
        yield failure(f"The local judge does not load: {error}", remedy)
        return
    yield ok("Local judge works") if judgement.findings else failure("The local judge misses a plain rule", remedy)


def back_end(subject: Subject) -> Iterator[Finding]:
    if not (subject.run and replies.uses_model(subject.run)):
        return
    settings = subject.run.config.extract
    try:
        llm.load_prompts(subject.home)
        if settings.backend != "transformers" or not settings.model:
            llm.open_backend(settings, subject.home)
        elif not (find_spec("transformers") and find_spec("torch")):  # opening this one would load the model
            raise MindError("the transformers back end needs the transformers and torch packages")
    except MindError as error:
        yield failure(str(error), "Put that right, or change [extract] in config.toml. The local judge stands in.")
        return
    yield ok(f"Back end {llm.backend_identity(settings)} is set up (it was not called)")
    if 0 < settings.daily_token_budget <= llm.spent_today(subject.home):
        yield warning("Today's token budget is spent", "Wait until tomorrow, or raise extract.daily_token_budget.")
    for error_text, turns in Counter(replies.failures(subject.snapshot).values() if subject.snapshot else ()).items():
        yield warning(f"Turns whose last call failed: {turns:,} ({error_text})", "`mind index` asks again.")


CHECKS: list[Check] = [local_judge, back_end]
