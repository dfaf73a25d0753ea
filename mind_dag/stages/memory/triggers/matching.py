"""Whether a tool call sets a trigger off. The hook and the check against history share it, so it imports little."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise

from mind_dag.stages.memory.triggers.shell import Command, commands_of, path_from, program_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from mind_dag.store.rows import Watch

# What a trigger watches for. A trap is a command that fails only as it is spelt, unlike one that is ruled out.
COMMAND, TRAP, GLOB, EDIT, CHECK = "command", "trap", "glob", "edit", "check"
ACTS = {"commit": "git commit", "push": "git push", "pr": "gh pr create"}
# For a check that is named only by its purpose: words of the commands that do it.
PURPOSES = {
    "<test>": "test tests pytest unittest tox nox jest vitest mocha rspec phpunit ctest nextest bats e2e",
    "<lint>": "lint ruff flake8 pylint eslint biome oxlint golangci-lint clippy vet rubocop shellcheck swiftlint",
    "<format>": "fmt format black prettier gofmt gofumpt rustfmt biome clang-format",
    "<typecheck>": "typecheck type-check types mypy pyright ty tsc vue-tsc",
    "<build>": "build compile make ninja xcodebuild tsc",
}
_EVERY_PURPOSE = {"check", "ci", "verify", "validate", "pre-commit", "precommit"}
_LAUNCHERS = {
    *("npx", "bunx", "uvx", "python -m", "python3 -m", "py -m", "bundle exec", "mise exec", "bash", "sh"),
    *(f"{tool} run" for tool in ("uv", "poetry", "pipenv", "pdm", "hatch", "pixi")),
    *(f"{tool} {verb}" for tool in ("pnpm", "yarn", "npm") for verb in ("exec", "dlx")),
}
_NODE = ("npm", "pnpm", "yarn", "bun")
# Other spellings of the same thing, by the command that they belong to.
_SAME = {
    "git push": {"-f": "--force", "-n": "--dry-run"},
    "git commit": {"-n": "--no-verify", "--all": "-a"},
    "git add": {"--all": "-A", "-f": "--force"},
    "rm": {"-R": "-r", "--recursive": "-r", "--force": "-f"},
    **{tool: {"i": "install", "t": "test", "--global": "-g"} for tool in _NODE},
}
_HARMLESS = {"--help", "--version", "--dry-run"}
_TAKE_TEXT = {"-m", "-am", "--message", "--title", "--body"}
_ONLY_LOOK = {"echo", "printf", "cat", "ls", "grep", "rg", "find", "head", "tail", "sed", "which", "git", "gh", "test"}
_PROSE = (".md", ".mdx", ".mdc", ".rst", ".txt", ".adoc")


class _Shape:
    """A command's program, plain words and options, each in one spelling."""

    def __init__(self, words: Sequence[str]) -> None:
        self.program = program_of(words[0])
        self.program = {"pip3": "pip"}.get(self.program, self.program)
        given = [word for before, word in pairwise(words) if before not in _TAKE_TEXT]
        plain = [word for word in given if not word.startswith("-")]
        same = _SAME.get(" ".join([self.program, *plain[:1]])) or _SAME.get(self.program, {})
        plain = plain[1:] if self.program in (*_NODE, "mise") and plain[:1] == ["run"] and plain[1:] else plain
        self.plain = [same.get(word, word) for word in plain]
        self.options: set[str] = set()
        for word in given:
            if word.startswith("--"):
                self.options |= {same.get(word, word), word.partition("=")[0]} - same.keys()
            elif word.startswith("-"):
                letters = [f"-{letter}" for letter in word[1:]] if word[1:].isalpha() and len(word) < 5 else [word]
                self.options.update(same.get(letter, letter) for letter in letters)

    def covers(self, other: _Shape) -> bool:
        rest = iter(other.plain[1:])
        return (
            self.program == other.program
            and self.options <= other.options
            and self.plain[:1] in ([], other.plain[:1])
            and all(word in rest for word in self.plain[1:])
        )


def _launched(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """The command, and then whatever it launches: `uv run pytest` is also `pytest`."""
    while words:
        yield words
        first = program_of(words[0])
        length = 1 if first in _LAUNCHERS else 2 if " ".join([first, *words[1:2]]) in _LAUNCHERS else len(words)
        words = words[length:]
        while words and words[0].startswith("-"):
            words = words[2 if words[0] in ("--with", "--extra", "--group", "--python") else 1 :]


@lru_cache(maxsize=4096)
def _pattern(text: str) -> Command | None:
    commands = [command for command in commands_of(text) if command.words]
    if commands:
        commands[-1].words = [word for word in commands[-1].words if not word.startswith("$")] or ["$"]
    return commands[-1] if commands else None


@lru_cache(maxsize=256)
def _innermost(command: Command) -> _Shape:
    return _Shape([*_launched(command.words)][-1])


def is_run(pattern: str, command: Command, *, as_spelt: bool = False) -> bool:
    """Whether a command begins as the pattern does, and has its options. A lone option is looked for in any."""
    if not command.words or not _HARMLESS.isdisjoint(command.words):
        return False
    program = program_of(command.words[0])
    if pattern.startswith("-"):
        return program not in _ONLY_LOOK - {"git", "gh"} and pattern in _Shape(command.words).options
    if pattern == "sudo":
        return "sudo" in command.settings
    # Most patterns are about some other program, and are not worth parsing.
    if not any(program_of(words[0]).rstrip("3") in pattern for words in _launched(command.words)):
        return False
    if not (wanted := _pattern(pattern)) or not wanted.settings <= command.settings:
        return False
    if as_spelt:
        alike = wanted.words[0] == command.words[0] and command.settings <= wanted.settings
        return alike and _Shape(wanted.words).covers(_Shape(command.words))
    return any(_Shape(wanted.words).covers(_Shape(words)) for words in _launched(command.words))


def does_check(pattern: str, command: Command) -> bool:
    """Generously: however it is launched, and whatever it is pointed at."""
    if not command.words or not _HARMLESS.isdisjoint(command.words):
        return False
    ran = _innermost(command)
    # A project's script for formatting does what the formatter does. That cannot be said of its linters or tests.
    if pattern.endswith((" fmt", " format")) and ran.program in PURPOSES["<format>"].split():
        return True
    if pattern in PURPOSES:
        names = {ran.program, *ran.plain[:2]}
        names |= {part for name in names for part in name.replace(":", " ").replace("-", " ").replace(".", " ").split()}
        return ran.program not in _ONLY_LOOK and not names.isdisjoint({*PURPOSES[pattern].split(), *_EVERY_PURPOSE})
    if ran.program.rstrip("3") not in pattern or not (wanted := _pattern(pattern)):
        return False
    asked = _innermost(wanted)
    named = [word for word in asked.plain if "/" not in word and "." not in word]
    return asked.program == ran.program and all(word in ran.plain for word in named)


def is_named(pattern: str, path: str) -> bool:
    """As in .gitignore: a folder stands for all that is in it, and a pattern may begin at any depth."""
    pattern = pattern.removeprefix("./").removeprefix("**/").strip("/")
    if "*" not in pattern:
        return f"/{pattern}/" in f"/{path}/"
    text, at = f"/{path}/", 0
    for piece in f"/{pattern.replace('**/', '*')}/".split("*"):
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return True


def first_word(watch: Watch) -> str:
    """Letters that any call that bears on it has. A check has none: it must see every edit and command go by."""
    if watch["kind"] == EDIT:
        return max(watch["pattern"].translate(dict.fromkeys(map(ord, "*?[]/"), " ")).split(), key=len, default="")
    wanted = watch["kind"] in (COMMAND, TRAP) and not watch["pattern"].startswith("-") and _pattern(watch["pattern"])
    return program_of(wanted.words[0]).rstrip("3") if wanted else ""


def _written_by(command: Command) -> list[str]:
    """Only what is plainly an edit by hand. A generator's output is often sent to the very file that it owns."""
    program, words = program_of(command.words[0]) if command.words else "echo", command.words[1:]
    plain = [word for word in words if word and not word.startswith("-")]
    if program in ("sed", "perl") and any(word.startswith(("-i", "-pi", "--in-place")) for word in words):
        return plain[1:]
    return plain if program == "tee" else command.written if program in ("echo", "printf", "cat") else []


class Attempt:
    """One tool call, with its paths made relative to the project. `inside` gives None for a path elsewhere."""

    def __init__(
        self,
        line: str | None,
        edited: Sequence[str],
        cwd: str | None,
        inside: Callable[[str], str | None],
        branch: Callable[[str], str] = lambda folder: "",
    ) -> None:
        self.commands = commands_of(line, cwd) if line else []
        self._inside, self._branch = inside, branch
        # Each edit and command in turn, since `make fmt && git commit` differs from its reverse.
        self.steps: list[tuple[Command | None, str | None]] = [(None, inside(path)) for path in edited]
        for command in self.commands:
            paths = filter(None, (path_from(command.folder, word) for word in _written_by(command)))
            self.steps += [(None, inside(path)) for path in paths]
            self.steps.append((command, inside(command.folder) if command.folder else None))

    def breaks(self, watch: Watch) -> str:
        """The command or file that sets it off, or "". A check takes a session: see `skips`."""
        kind, pattern = watch["kind"], watch["pattern"]
        for command, place in self.steps:
            if place is None or (command is None) != (kind == EDIT):
                continue
            if command is None:
                found = is_named(pattern, place)
            elif kind == GLOB:
                found = "noglob" not in command.settings and any(w[0] == "-" or "://" in w for w in command.globs)
            else:
                found = is_run(pattern, command, as_spelt=kind == TRAP) and self._on(watch["branch"], command)
            if found and _holds_in(watch, place):
                if command is None:
                    return place
                if not any(is_run(allowed, command) for allowed in watch["unless"]):
                    return " ".join(command.words)
        return ""

    def skips(self, watch: Watch, state: str) -> tuple[bool, str]:
        """Whether it goes ahead without a check, and the check's state afterwards.

        The state is `due`, `done`, `prose` when only prose has been edited, or "" when nothing is known.
        """
        skipped = False
        for command, place in self.steps:
            if command is None:
                if place is not None and _holds_in(watch, place):
                    state = (state or "prose") if place.endswith(_PROSE) else "due"
            elif does_check(watch["pattern"], command):
                state = "done"
            elif place is not None and (state == "due" or not (state or watch["folder"] or watch["not_in"])):
                skipped |= any(_is_act(act, command) for act in watch["before"])
        return skipped, state

    def _on(self, branch: str | None, command: Command) -> bool:
        if not branch:
            return True
        plain = _Shape(command.words).plain
        if plain[:1] == ["push"] and plain[2:] and plain[2:] != ["HEAD"]:
            return any(ref.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/") == branch for ref in plain[2:])
        for earlier in reversed(self.commands[: self.commands.index(command)]):
            if is_run("git checkout", earlier) or is_run("git switch", earlier):
                return _Shape(earlier.words).plain[1:2] == [branch]
        return "--tags" not in command.words and self._branch(command.folder or "") == branch


@lru_cache(maxsize=256)
def _is_act(act: str, command: Command) -> bool:
    return is_run(ACTS[act], command) and {"--delete", "--tags"}.isdisjoint(command.words)


def _holds_in(watch: Watch, place: str) -> bool:
    """The folder `.` is the project's root and nothing below it."""
    folder = watch["folder"]
    here = not folder or (place == "" if folder == "." else f"{place}/".startswith(f"{folder}/"))
    return here and not any(is_named(other, place) for other in watch["not_in"])
