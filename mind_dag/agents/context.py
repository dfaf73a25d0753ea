"""What the hooks say: at the start of a session, and with a prompt."""

from collections.abc import Iterable
from pathlib import Path

from mind_dag.agents.call import Call
from mind_dag.agents.handing_over import handover
from mind_dag.agents.loaded import blocks_in, loaded_files
from mind_dag.agents.session_log import SessionLog
from mind_dag.agents.wrapping import WRAPPING
from mind_dag.core.home import HOOK_USER_PAGE
from mind_dag.stages.render import block_text
from mind_dag.stages.render.headings import Section
from mind_dag.stages.render.hook_pages.pages import Item, Page, project_at, read_index, read_page

# Claude Code moves anything over 10,000 characters to a file, and Codex anything over about as many bytes.
MAX_REPLY_BYTES = 9_500
MAX_BYTES = MAX_REPLY_BYTES - WRAPPING
_USER_BYTES = {"high": 1_000, "critical": 400}
_USUAL_USER_BYTES = 2_500
_OBSERVATION_BYTES, _OVERFLOW_BYTES = 2_200, 1_500
_PROMPT_MEMORIES = {"high": 1, "critical": 0}

_ABOUT_THE_USER = (
    "The user has said this of themselves, or in several projects; a project's own rules come first (kept by mind-dag):"
)
_ABOUT_THE_PROJECT = "This project's memory (kept by mind-dag):"
_OBSERVATIONS = "## Observed by agents here, not confirmed by the user (kept by mind-dag)"
_OVERFLOW = "## More from the user, which the instruction files have no room for (kept by mind-dag)"
_FOR_THE_PROMPT = "From the user's memory (kept by mind-dag), this may bear on the request:"
# Entries in `SessionLog` besides the memories.
_BLOCK, _MAP, _COMPACTED = "\0block", "\0map", "\0compacted"


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _pressure(call: Call) -> str:
    from mind_dag.stages.render.mindmark.pressure import pressure_of

    return pressure_of(call.transcript)


def _own_items(call: Call, project: str | None) -> list[Item]:
    items = read_page(call.home, HOOK_USER_PAGE)["items"]
    return [i for i in items if i["agent"] in (None, call.agent, call.host.name) and project not in i["known_in"]]


def _note_present(sent: SessionLog, items: Iterable[Item], texts: Iterable[str]) -> None:
    text = "\n".join(texts)
    sent.add(item["words"] for item in items if item["words"] in text)


def _listed(heading: str, items: Iterable[Item], sent: SessionLog, budget: int) -> str:
    text = heading
    for item in items:
        if item["words"] not in sent and _size(longer := f"{text}\n- {item['line']}") <= budget:
            text = longer
            sent.add([item["words"]])
    return "" if text == heading else text


def _lacking(page: Page, files: dict[Path, str], project: str, cwd: str, *, rules_only: bool) -> str:
    """What the agent's own files lack or have wrong, as in a worktree, on an old branch, or with no private file."""
    there = block_text.joined(*map(block_text.lines_of, blocks_in(files, project, cwd)))
    present, retired = block_text.keys_in(there), set(map(block_text.key_of, page.get("retired", ())))
    lines = block_text.without(block_text.lines_of(page["block"]), present)
    # These follow: the observations within a budget of their own, and the handover for this branch.
    lines |= {Section.OBSERVED: [], Section.CONTINUE: []}
    withdrawn = retired - block_text.keys_in({Section.WITHDRAWN: there.get(Section.WITHDRAWN, [])})
    lines[Section.WITHDRAWN] = [
        line for each in there.values() for line in each if block_text.key_of(line) in withdrawn
    ]
    if rules_only:
        return block_text.text_of_lines({title: lines.get(title, []) for title in (Section.RULES, Section.WITHDRAWN)})
    remarks = [remark for remark in block_text.remarks_of(page["block"]) if remark not in "".join(files.values())]
    return block_text.text_of_lines(lines, remarks)


def at_session_start(call: Call, source: str) -> str:
    if not (index := read_index(call.home)):
        return ""
    project = project_at(index, call.cwd)
    page, own = read_page(call.home, index["projects"].get(project or "")), _own_items(call, project)
    sent, files = SessionLog(call.home, call.session), loaded_files(call.host, call.cwd)
    # A resumed session still has what it was sent, if the agent saves that with the conversation.
    continued = source in ("resume", "fork") and call.host.hooks is not None and call.host.hooks.kept_on_resume
    if not continued:
        sent.marks.clear()
    if source == "compact":
        sent.add([_COMPACTED])
        call = call._replace(transcript_file="")  # it may still end with the counts from before
    pressure = _pressure(call)

    block = ""
    if project and _BLOCK not in sent:
        block = _lacking(page, files, project, call.cwd, rules_only=pressure in _USER_BYTES)
        sent.add([_BLOCK] if block else [])
    _note_present(sent, [*page["items"], *own], [block, *files.values()])
    observed = [item for item in page["items"] if item.get("origin") == "observed"]
    overflow = [item for item in page["items"] if item.get("origin") == "user" and page["block"]]
    parts = [
        _listed(_ABOUT_THE_USER, own, sent, _USER_BYTES.get(pressure, _USUAL_USER_BYTES)),
        block and f"{_ABOUT_THE_PROJECT}\n\n{block}",
        _listed(_OVERFLOW, overflow, sent, 0 if pressure in _USER_BYTES else _OVERFLOW_BYTES),
        _listed(_OBSERVATIONS, observed, sent, _USER_BYTES.get(pressure, _OBSERVATION_BYTES)),
        "" if pressure in _USER_BYTES else handover(call, project, page, source, sent, files.values()),
    ]
    if index["mind_map"] and _MAP not in sent:
        from mind_dag.stages.render.mindmark.stored import map_for

        mind_map = map_for(call.home, project, call.transcript) or ""
        # Half a map would not parse, so one that does not fit is left out.
        if mind_map and _size("\n\n".join([*parts, mind_map])) <= MAX_BYTES:
            parts.append(mind_map)
            sent.add([_MAP])
    sent.save()
    # A fork is a new session that has inherited all this.
    return "" if source == "fork" else "\n\n".join(filter(None, parts))


def with_prompt(call: Call, prompt: str) -> str:
    from mind_dag.sources.injected import typed_part, without_slash_command
    from mind_dag.stages.render.hook_pages.relevance import bearing_on

    index = read_index(call.home)
    if not (index and index["prompt_memories"] and (typed := without_slash_command(typed_part(prompt)))):
        return ""
    project, sent = project_at(index, call.cwd), SessionLog(call.home, call.session)
    items = [*read_page(call.home, index["projects"].get(project or ""))["items"], *_own_items(call, project)]
    if not (found := bearing_on(typed, items)):
        return ""
    if not sent.known:
        _note_present(sent, items, loaded_files(call.host, call.cwd).values())
    _note_present(sent, found, [typed])
    said_here = None if _COMPACTED in sent else call.session
    if not (fresh := [item for item in found if item["words"] not in sent and said_here not in item["threads"]]):
        return ""
    limit = min(index["prompt_memories"], _PROMPT_MEMORIES.get(_pressure(call), len(fresh)))
    text = _listed(_FOR_THE_PROMPT, fresh[:limit], sent, MAX_BYTES)
    sent.save()
    return text
