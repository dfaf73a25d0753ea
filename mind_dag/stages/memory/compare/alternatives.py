"""Choices that exclude each other: picking one member of a group rejects the rest."""

from typing import Literal, NamedTuple

from mind_dag.stages.memory.compare.words import terms_of


class Group(NamedTuple):
    key: str
    # A tool is chosen by itself, a style is chosen for something, and rivals can live side by side.
    kind: Literal["tool", "style", "rival"]
    # What goes without saying: "pnpm as the package manager" is "pnpm".
    implied: frozenset[str]


_PACKAGES = "packagemanager dependency install manage"
_TESTS = "testrunner test"
_GROUPS: list[tuple[Literal["tool", "style", "rival"], str, str]] = [
    ("tool", "npm pnpm yarn bun", _PACKAGES),
    ("tool", "pip uv poetry pipenv conda pdm", _PACKAGES + " python"),
    ("tool", "jest vitest mocha jasmine", _TESTS),
    ("tool", "pytest unittest", _TESTS),
    ("tool", "playwright cypress selenium", ""),
    ("tool", "maven gradle", "build"),
    ("tool", "webpack vite parcel", "bundler bundle"),
    ("tool", "docker podman", "container"),
    ("tool", "esm commonjs", ""),
    ("style", "tab space", "indent"),
    ("style", "singlequote doublequote", "string"),
    ("style", "snakecase camelcase pascalcase kebabcase", "name"),
    ("style", "lowercase uppercase", ""),
    ("style", "english chinese japanese korean spanish portuguese french german russian italian dutch polish", ""),
    ("style", "british american", ""),
    ("style", "lf crlf", "line ending"),
    ("style", "short long", ""),
    ("style", "small large", ""),
    ("style", "absolute relative", ""),
    ("style", "formal casual", "tone"),
    ("rival", "postgres mysql sqlite mongodb mariadb", "database"),
    ("rival", "requests httpx aiohttp urllib", ""),
    ("rival", "axios fetch", ""),
    ("rival", "pandas polars", ""),
    ("rival", "react vue svelte angular", ""),
    ("rival", "flask django fastapi", ""),
    ("rival", "redux zustand mobx jotai", ""),
    ("rival", "prisma drizzle typeorm", "orm"),
    ("rival", "typescript javascript", ""),
    ("rival", "prettier biome", "format"),
    ("rival", "rebase merge", ""),
    ("rival", "print logging", ""),
    ("rival", "tailwind bootstrap", "style"),
]

GROUP_OF = {
    member: Group("~" + members.split()[0], kind, terms_of(implied))
    for kind, members, implied in _GROUPS
    for member in terms_of(members)
}

# With these, a second choice adds to the first: "support npm", "support yarn".
ADDITIVE = terms_of("support accept handle translate translation offer provide allow version locale know available")
# A number next to one of these is a setting that has a single value.
SETTINGS = terms_of("max min indent space timeout coverage width length character times wrap size target")
# "Run" and "write" mean different things for these, so a rule that names neither is ambiguous.
RUN_OR_WRITTEN = terms_of("test migration script benchmark query")
