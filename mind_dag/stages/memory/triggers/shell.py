"""The commands that a shell line would run. A hook imports this before every one, so it imports nothing heavy."""

import posixpath

_DEEPEST = 8
_KEYWORDS = {"!", "{", "}", "if", "then", "elif", "else", "while", "until", "do"}
# They run the command that follows. With each are its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "exec", "nohup", "time", "noglob", "stdbuf", "caffeinate"), ""),
    "sudo": "-u -g -h -p --user",
    "doas": "-u",
    "env": "-u --unset",
    "nice": "-n",
    "timeout": "-s -k --signal",
    "xargs": "-I -n -P -L -d -a",
}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd"}
_NODE = "-C --prefix --dir --cwd --filter -F --workspace"
# Options with a value that may stand before a sub-command. Some say where it runs.
_LEADING = {"git": "-C -c --git-dir --work-tree", "make": "-C -f", "go": "-C", "uv": "--directory --project"}
_LEADING |= dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _NODE)
_MOVES = {"-C", "--prefix", "--dir", "--cwd", "--directory"}
_ENDS_A_WORD = frozenset(" \t\r\n;&|()<>")
_SPECIAL = _ENDS_A_WORD | frozenset("'\"\\`$*?")


class Command:
    """One program's run, without the `sudo`, `env` or `bash -c` around it."""

    def __init__(self, words: list[str], folder: str | None) -> None:
        self.words = words
        # None after a `cd` to a place that only the shell knows.
        self.folder = folder
        # The variables that the line sets for it, and `source` when it has read a script that may set any.
        self.settings: set[str] = set()
        # The files that its output is sent to, and its words with an unquoted `*` or `?`.
        self.written: list[str] = []
        self.globs: list[str] = []


def program_of(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe").removesuffix(".cmd")


def path_from(folder: str | None, word: str) -> str | None:
    if word.startswith("~") or "$" in word or word == "-":
        return None
    if word[1:3] in (":\\", ":/"):
        return posixpath.normpath(word.replace("\\", "/"))
    return posixpath.normpath(posixpath.join(folder or "", word)) if folder or word.startswith("/") else None


def commands_of(line: str, cwd: str | None = "/") -> list[Command]:
    """In the order in which they would run. Text that no shell would take gives some commands or none."""
    found: list[Command] = []
    _Reader(line, cwd, set(), found, 0).read()
    return found


class _Reader:
    def __init__(self, text: str, folder: str | None, settings: set[str], found: list[Command], depth: int) -> None:
        self.text, self.at, self.folder, self.settings, self.found, self.depth = text, 0, folder, settings, found, depth
        # The here-documents that begin on the next line: each one's last line, and the command that reads it.
        self.documents: list[tuple[str, Command]] = []

    def read(self, closer: str = "") -> None:
        text, command = self.text, Command([], None)
        while self.at < len(text) and self.depth < _DEEPEST:
            char = text[self.at]
            if char in " \t\r" or text.startswith("\\\n", self.at):
                self.at += 1 + (char == "\\")
            elif char == "#":
                self.at = self._next("\n")
            elif char in "<>" or text.startswith("&>", self.at):
                self._redirection(command)
            elif char in ";&|()\n":
                self.at += 1
                if char == "(" and command.words and command.words[-1].endswith("="):
                    self.at = self._next(")") + 1  # an array
                    continue
                self._finish(command)
                command = Command([], None)
                if char == closer:
                    return
                if char == "(":
                    self._subshell()
                elif char == "\n":
                    self._skip_documents()
            else:
                word = self._word(command)
                if not (word.isdigit() and text.startswith(("<", ">"), self.at)):
                    command.words.append(word)
        self._finish(command)

    def _next(self, mark: str) -> int:
        return found if (found := self.text.find(mark, self.at)) >= 0 else len(self.text)

    def _subshell(self) -> None:
        inner = _Reader(self.text, self.folder, set(self.settings), self.found, self.depth + 1)
        inner.at = self.at
        inner.read(")")
        self.at = inner.at

    def _script(self, text: str, settings: set[str]) -> None:
        _Reader(text, self.folder, set(settings), self.found, self.depth + 1).read()

    def _redirection(self, command: Command) -> None:
        start = self.at
        while self.text.startswith(("<", ">", "&", "|"), self.at):
            self.at += 1
        operator = self.text[start : self.at]
        self.at += operator == "<<" and self.text.startswith("-", self.at)
        while self.text.startswith((" ", "\t"), self.at):
            self.at += 1
        if self.text.startswith("(", self.at):
            self.at += 1
            self._subshell()
        elif operator == "<<":
            self.documents.append((self._word(Command([], None)), command))
        elif (target := self._word(Command([], None))) and ">" in operator and not operator.endswith("&"):
            command.written.append(target)

    def _skip_documents(self) -> None:
        for last, command in self.documents:
            lines = []
            while self.at < len(self.text):
                end = self._next("\n")
                line, self.at = self.text[self.at : end], end + 1
                if line.strip() == last:
                    break
                lines.append(line)
            if len(command.words) == 1 and program_of(command.words[0]) in _SHELLS:
                self._script("\n".join(lines), command.settings)
        self.documents = []

    def _word(self, command: Command) -> str:
        text, parts, quoted, glob = self.text, [], False, False
        while self.at < len(text):
            char = text[self.at]
            if not quoted and char in _ENDS_A_WORD:
                break
            self.at += 1
            if char not in _SPECIAL:
                parts.append(char)
            elif char == '"':
                quoted = not quoted
            elif char == "'" and not quoted:
                parts.append(text[self.at : (end := self._next("'"))])
                self.at = end + 1
            elif char == "\\" and (escaped := text[self.at : self.at + 1]) in _SPECIAL:
                parts.append(escaped.strip("\n"))
                self.at += 1
            elif char == "`":
                self._script(text[self.at : (end := self._next("`"))], self.settings)
                parts.append("$")
                self.at = end + 1
            elif char == "$" and text.startswith("(", self.at):
                self.at += 1
                self._subshell()
                parts.append("$")
            else:
                glob |= char in "*?" and not quoted
                parts.append(char)
        word = "".join(parts).removeprefix("\\")
        command.globs += [word] * glob
        return word

    def _finish(self, command: Command) -> None:
        command.folder, command.settings = self.folder, set(self.settings)
        words = command.words = _unwrapped(command)
        program = program_of(words[0]) if words else ""
        script = next((n for n, word in enumerate(words[1:5], 2) if _takes_a_script(word)), 0)
        if program in ("cd", "pushd", "popd", "Set-Location"):
            self.folder = path_from(self.folder, words[-1]) if len(words) > 1 else None
        elif program == "export" or not (words or command.written):
            self.settings |= command.settings | {word.partition("=")[0] for word in words[1:]}
        elif program == "eval":
            self.settings.add("source")
            self._script(" ".join(words[1:]), command.settings)
        elif program in _SHELLS and script:
            self._script(" ".join(words[script : script + 1 if program.endswith("sh") else None]), command.settings)
        else:
            if program in ("source", "."):
                self.settings.add("source")
            _drop_leading_options(command, _LEADING.get(program, "").split())
            self.found.append(command)


def _takes_a_script(option: str) -> bool:
    return option.lower() in ("-c", "-lc", "-ic", "-ec", "-xc", "-lic", "-ilc", "-euc", "-command", "/c")


def _unwrapped(command: Command) -> list[str]:
    words, at = command.words, 0
    while at < len(words):
        name, equals, _ = words[at].partition("=")
        if equals and name.isidentifier():
            command.settings.add(name)
        elif (program := program_of(words[at])) in _WRAPPERS:
            if program == "command" and words[at + 1 : at + 2] in (["-v"], ["-V"]):
                break
            command.settings.update({program} & {"sudo", "noglob"})
            while at + 1 < len(words) and words[at + 1].startswith("-"):
                at += 1 + (words[at + 1] in _WRAPPERS[program].split())
            at += program == "timeout"
        elif words[at] not in _KEYWORDS:
            break
        at += 1
    return words[at:]


def _drop_leading_options(command: Command, options: list[str]) -> None:
    words = command.words
    while len(words) > 2 and (option := words[1].partition("="))[0] in options:
        if option[0] in _MOVES:
            command.folder = path_from(command.folder, option[2] or words[2])
        else:
            command.settings.add(option[0])
        del words[1 : 2 if option[1] else 3]
