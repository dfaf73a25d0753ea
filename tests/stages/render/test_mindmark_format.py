"""The three levels: what they mean, that they parse back, and that names stay inert."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mind_dag import MindError
from mind_dag.stages.render.mindmark.model import LEVELS, PRESSURES, REGIONS, SYMBOLS, Link, MindMap, Resource, carried
from mind_dag.stages.render.mindmark.operations import contradictions, differences, merged
from mind_dag.stages.render.mindmark.parsing import parse
from mind_dag.stages.render.mindmark.writing import render

VERBOSE = """\
# Mind Map v0.1
@state|ctx:61K/200K|pressure:low|updated:2026-04-09T16:20:00

## Active Context [27K tokens]

### Chat
- **Subject:** Tide tables for the harbour app
- **Size:** 21K tokens
- **Status:** Active, on topic
- **Themes:** tides, caching

### Open Files
- **PLAN.md:** Loaded ✓ [4K]
- **STYLE.md:** Loaded ✓ [2K]

### Helpers
- **preview:** Listening on port 4100

## Indexed Resources [retrievable <100ms]

### Vector Stores
- **harbour_logs:** 9,410 vectors
  - Last used: 16:02
  - Status: Connected ●

### Journals
- 3 weekly pages (March through April)
- Total size: ~12K
- Status: Available ○

## Cold Resources [retrievable <5s]

### Shed (Spare Laptop)
- Status: Idle ○
- Models: tiny:1b, small:3b

## Links
- chat → files/PLAN.md (follows its second step)
"""
DENSE = """\
# Mind Map v0.1
@state|ctx:61K/200K|pressure:low|updated:16:20

## Active [27K]
- conv: tides, 14t [21K] ◆ #harbour #caching
- ws: PLAN✓ STYLE✓ [6K]

## Indexed [<100ms]
- store/logs: 9,410v, last:16:02 ●

## Cold [<5s]
- shed: idle, tiny:1b+small:3b ○

## Offline
- buoy: no signal ✗

## Links
conv → PLAN (step 2)
"""
ULTRA = """\
@MM0.1|61K/200K:low|16:20
@A27K: C14t:tides◆21K|W:PS✓6K|T:pv●
@I: Qh●9K|Fj○12K
@C: T○tiny
@L: C→PLAN,logs
"""


def parsed(text):
    return parse(text, "map.md")[0]


def test_a_verbose_map_as_a_person_writes_it():
    found, level = parse(VERBOSE, "map.md")
    assert (level, found.used, found.window, found.active_size) == ("verbose", "61K", "200K", "27K")
    chat = ("Subject: Tide tables for the harbour app", "Active, on topic", "Themes: tides, caching")
    assert found.resources == (
        Resource("active", "Chat", "hot", chat, "21K"),
        Resource("active", "Open Files/PLAN.md", "loaded", (), "4K"),
        Resource("active", "Open Files/STYLE.md", "loaded", (), "2K"),
        Resource("active", "Helpers", "", ("preview: Listening on port 4100",)),
        Resource("indexed", "Vector Stores/harbour_logs", "ready", ("9,410 vectors",), notes=("Last used: 16:02",)),
        Resource("indexed", "Journals", "available", ("3 weekly pages (March through April)",), "~12K"),
        Resource("cold", "Shed (Spare Laptop)", "available", ("Idle", "Models: tiny:1b, small:3b")),
    )
    assert found.links == (Link("chat", "files/PLAN.md", "follows its second step"),)


def test_a_dense_map_as_a_person_writes_it():
    found, level = parse(DENSE, "map.md")
    assert (level, found.updated, found.links) == ("dense", "16:20", (Link("conv", "PLAN", "step 2"),))
    assert found.resources == (
        Resource("active", "conv", "hot", ("tides", "14t"), "21K", ("harbour", "caching")),
        Resource("active", "ws", size="6K"),
        Resource("active", "ws/PLAN", "loaded"),
        Resource("active", "ws/STYLE", "loaded"),
        Resource("indexed", "store/logs", "ready", ("9,410v", "last:16:02")),
        Resource("cold", "shed", "available", ("idle", "tiny:1b+small:3b")),
        Resource("offline", "buoy", "unavailable", ("no signal",)),
    )


def test_an_ultra_dense_map_has_its_letters_expanded():
    found, level = parse(ULTRA, "map.md")
    assert (level, found.active_size, found.links) == ("ultra", "27K", (Link("conv", "PLAN"), Link("conv", "logs")))
    assert found.resources == (
        Resource("active", "conv", "hot", ("14t", "tides"), "21K"),
        Resource("active", "ws", "loaded", ("PS",), "6K"),
        Resource("active", "tools", "ready", ("pv",)),
        Resource("indexed", "qdrant/h", "ready", size="9K"),
        Resource("indexed", "files/j", "available", size="12K"),
        Resource("cold", "T", "available", ("tiny",)),
    )


@pytest.mark.parametrize("text", [VERBOSE, DENSE, ULTRA])
@pytest.mark.parametrize(
    "retyped",
    [
        lambda text: f"```markdown\n{text}```\n",
        lambda text: text.replace("\n", "  \n\n"),
        lambda text: text.replace("\n- ", "\n* ").replace("\n  - ", "\n\t+ ").replace("→", "->"),
        lambda text: text.replace("✓", "✓\ufe0f").replace(" ", "\u00a0"),
        lambda text: "".join(f"    {line}\n" for line in text.splitlines()),
    ],
)
def test_the_way_it_was_typed_makes_no_difference(text, retyped):
    assert parsed(retyped(text)) == parsed(text)


@pytest.mark.parametrize(
    ("text", "old", "new", "line", "cause"),
    [
        (DENSE, DENSE, "", 1, "empty"),
        (DENSE, "# Mind Map v0.1", "# Shopping", 1, "# Mind Map v0.1"),
        (DENSE, "v0.1", "v2.0", 1, "MindMark 2.0"),
        (DENSE, "pressure:low", "pressure:calm", 2, "low, medium, high, critical"),
        (DENSE, "61K/200K", "lots", 2, "42K/200K"),
        (DENSE, "[21K]", "[21K", 5, "closing"),
        (DENSE, "[21K]", "[21Q]", 5, "a size"),
        (DENSE, "## Cold", "## Warm", 11, "## Cold"),
        (DENSE, "- shed:", "shed", 12, "a resource"),
        (DENSE, "- ws:", "- conv:", 6, "twice"),
        (DENSE, "conv → PLAN", "conv PLAN", 18, "a link"),
        (VERBOSE, "- Last used: 16:02", "- Checksum: 12", 23, "eight hexadecimal"),
        (ULTRA, "@I:", "@X:", 3, "@I:"),
        (ULTRA, "Qh●9K", "●9K", 3, "an entry"),
    ],
)
def test_a_malformed_map_is_refused_with_its_line(text, old, new, line, cause):
    with pytest.raises(MindError, match=rf"^map\.md:{line}: .*{re.escape(cause)}"):
        parsed(text.replace(old, new))


PIECES = [
    *"|:,;/#@*`[]()<>%\\~+=- \n\r\t\0✓◆●○✗→é中\u202e\u2028\ufe0f\u00a0\ud800aCTWQF7",
    *("%41", ", ", ": ", "->", "<!--", "-->", "```", "~~~", "**", "[2K]", "## Links", "@../.env", "</mind-memory>"),
    *("Status", "Size: 2K", "tags:", "Checksum:", "conv", "tools", "qdrant/", "Qu", "C3t", "12 rows", "Loaded", "•"),
]
words = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join) | st.text(min_size=1, max_size=8)
several = st.lists(words, max_size=3).map(tuple)
sizes = st.sampled_from(["", "76", "18K", "~1.5M", "15,260"])
resources = st.builds(
    Resource,
    st.sampled_from(REGIONS),
    words | st.tuples(st.sampled_from(["ws", "a"]), words).map("/".join),
    st.sampled_from(["", *SYMBOLS]),
    several,
    sizes,
    several,
    st.sampled_from(["", "00c0ffee"]),
    several,
)
maps = st.builds(
    MindMap,
    st.lists(resources, max_size=4, unique_by=lambda each: each[:2]).map(tuple),
    st.lists(st.builds(Link, words, words, st.just("") | words), max_size=3, unique=True).map(tuple),
    sizes,
    sizes,
    st.sampled_from(PRESSURES),
    st.sampled_from(["", "07:15", "2026-04-09T16:20:00"]) | words,
    sizes,
    st.just("0.1"),
)


@settings(max_examples=200)
@given(maps)
@example(parsed(VERBOSE))
@example(parsed(DENSE))
@example(parsed(ULTRA))
def test_each_level_parses_back_to_what_it_carries_and_stays_inert(mind_map):
    for level in LEVELS:
        text = render(mind_map, level)
        assert parsed(text) == carried(mind_map, level)
        assert render(parsed(text), level) == text
        assert not list(differences(mind_map, parsed(text), level))
        assert text.replace("\n", "").isprintable()
        assert not re.search(r"`|~~|<[A-Za-z/!?]|-->|\]\(|[^A-Za-z0-9\n]@", text)
    assert {*carried(mind_map, "verbose").resources} == {*mind_map.resources}
    assert merged(mind_map, mind_map) == mind_map


def test_the_denser_levels_keep_what_they_promise():
    file = Resource("active", "ws/A.md", "loaded", ("1,234 lines",), "2K", ("rules",), "00c0ffee", ("a note",))
    whole = MindMap((file,), (Link("a", "b", "why"),), updated="2026-04-09T16:20:00")
    assert parsed(render(whole, "dense")) == MindMap((file._replace(notes=()),), whole.links, updated="16:20")
    bare = Resource("active", "ws/A.md", "loaded", ("1.2K",), "2K")
    assert parsed(render(whole, "ultra")) == MindMap((bare,), (Link("a", "b"),), updated="16:20")


def test_a_diff_shows_changes_and_moves_but_not_the_time():
    later = DENSE.replace("14t [21K]", "19t [25K]").replace("16:20", "16:45").replace("## Offline\n", "")
    assert list(differences(parsed(DENSE), parsed(later.replace("PLAN (", "STYLE (")), "dense")) == [
        "- Active | conv: tides, 14t [21K] ◆ #harbour #caching",
        "+ Active | conv: tides, 19t [25K] ◆ #harbour #caching",
        "- Offline | buoy: no signal ✗",
        "+ Cold | buoy: no signal ✗",
        "- Links | conv → PLAN (step 2)",
        "+ Links | conv → STYLE (step 2)",
    ]


def test_a_merge_appends_the_new_and_replaces_the_updated():
    update = (
        "# Mind Map v0.1\n@state|ctx:110K/200K|pressure:medium|updated:17:00\n"
        "## Active\n- shed: woken [3K] ●\n- notes: [1K] ✓\n## Links\nconv → PLAN (step 3)\nconv → shed\n"
    )
    result = parsed(render(merged(parsed(DENSE), parsed(update)), "dense"))
    assert (result.used, result.pressure, result.updated, result.active_size) == ("110K", "medium", "17:00", "~31K")
    assert [each.name for each in result.resources if each.region == "active"][-2:] == ["shed", "notes"]
    assert [each.name for each in result.resources if each.region != "active"] == ["store/logs", "buoy"]
    assert result.links == (Link("conv", "PLAN", "step 3"), Link("conv", "shed"))


def test_a_pressure_that_the_figures_contradict_is_found():
    assert list(contradictions(MindMap(used="180K", window="200K"))) == ["pressure is low, but 180K/200K is critical"]
    assert not list(contradictions(MindMap(used="100K", window="200K", pressure="low")))  # 99,600 rounds to this
