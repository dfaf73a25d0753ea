import random

import pytest

from mind_dag.core.repositories import within
from mind_dag.stages.memory.lines import Trigger
from mind_dag.stages.memory.triggers.checking import proposed
from mind_dag.stages.memory.triggers.matching import Attempt, first_word
from mind_dag.stages.memory.triggers.wording import Wording


def attempt(line, edited=()):
    return Attempt(line, edited, "/p", lambda path: within(path, "/p"))


def stops(text, call, folder=None):
    """A call that begins with a slash is an edit."""
    wording, made = Wording(text, folder), attempt(None, [call]) if call.startswith("/p/") else attempt(call)
    watches = [each for each in [*wording.traps()] or wording.rules() if first_word(each) in f"{call} /p"]
    return any(made.skips(each, "due")[0] if each["kind"] == "check" else made.breaks(each) for each in watches)


@pytest.mark.parametrize(
    "line",
    [
        *("npm i", "cd web && npm i", "true;npm i", "cat list | xargs -n 1 npm i", "(cd web; npm i)", "a || npm i &"),
        *("CI=1 npm i", "env -u A B='x y' npm i", "sudo -u me npm i", "timeout 5 npm i", "/usr/bin/npm i", "'npm' i"),
        *("bash -lc 'cd web && npm i'", 'echo "$(npm bin)"', "echo `npm bin`", "if true; then npm i; fi", "\\npm i"),
        *("cat <<'EOF' > a\nit's\nEOF\nnpm i", "bash <<EOF\nnpm i\nEOF", "2>/dev/null npm i", "ls \\\n && npm i"),
        *('pwsh -Command "npm.cmd i"', "diff <(npm ls) a", "for a in b c; do npm i $a; done", "(cd /tmp); npm i"),
        "git commit -m \"$(cat <<'EOF'\nDon't (ever\nEOF\n)\" && npm i",
    ],
)
def test_a_program_is_found_wherever_the_shell_would_run_it(line):
    assert stops("Never use npm.", line)


@pytest.mark.parametrize(
    "line",
    [
        *("echo npm", "pnpm i", "which npm", "command -v npm", "grep 'a; npm i' b", "ls # ; npm i", "npm --version"),
        *(
            "cat <<-EOF\n\tnpm i\n\tEOF",
            'git commit -m "a && npm i"',
            "echo '$(npm i)'",
            "ls > npm",
            "tools=(npm yarn)",
        ),
        *(
            "git commit -m \"$(cat <<'EOF'\nnpm i\nEOF\n)\"",
            "cd /tmp && npm i",
            "npm --prefix /tmp i",
            "ssh far 'npm i'",
        ),
    ],
)
def test_a_program_that_is_only_named_or_runs_elsewhere_is_not(line):
    assert not stops("Never use npm.", line)


def test_no_text_breaks_the_parser():
    chance, pieces = random.Random(1), [*"'\"`\\$()<>|&;#\n{}= *\0é", "<<", "$(", "cd", "git", "-C", "bash -c", "sudo"]
    lines = ["".join(chance.choices([*pieces, " ", "npm"], k=chance.randrange(30))) for _ in range(3000)]
    lines += ["(" * 5000, "$(" * 5000, "eval " * 5000, "Get-ChildItem | % { $_.Name -replace '`'', \"`\"\" }"]
    for line in lines:
        assert not stops("Never use yarn. Run the tests before pushing. Never edit a.lock.", line)


GOTCHA = "`go test ./...` fails with `no key`; run `SIGN=0 go test ./...` instead."
GLOBS = "An unquoted `*` that matches no file stops the command with `no matches found`; quote patterns."


@pytest.mark.parametrize(
    ("text", "broken", "kept"),
    [
        ("Use pnpm, not npm or yarn", "yarn add a", "pnpm add a"),
        ("Always use uv instead of pip", "python3 -m pip install a", "uv pip install a"),
        ("Use `uv run pytest`, never bare `pytest`.", "pytest -q", "uv run pytest -q"),
        ("Don't use `npm install`; use `npm ci`.", "npm i", "npm ci"),
        ("Never force push, because it loses work.", "git -C web push -f origin a", "git push --force-with-lease"),
        ("Never run git reset --hard", "git reset HEAD~ --hard", "git reset --soft HEAD~"),
        ("Do not use `git add .` or `git add -A`.", "git add --all", "git add a.py"),
        ("Never use --no-verify.", "git commit -nm a", "git commit -m --no-verify"),
        ("Never run `rm -rf`.", "rm -f -r a", "rm -f a"),
        ("Never push directly to main.", "git push origin HEAD:main", "git push origin maintain"),
        ("Never use npm, except `npm publish`.", "npm i", "npm publish"),
        ("Never use npm, except in `legacy/`.", "npm i", "cd legacy && npm i"),
        ("In `web/`, use pnpm, not npm.", "cd web/app && npm i", "npm i"),
        ("Never edit package-lock.json by hand.", "/p/web/package-lock.json", "/p/package.json"),
        ("Don't touch the vendor folder.", "sed -i s/a/b/ vendor/a.go", "cat vendor/a.go"),
        ("Never modify files in `gen/`.", "echo a >> gen/a.ts", "protoc a > gen/a.ts"),
        ("Never edit `*.pb.go` files.", "/p/api/a.pb.go", "/p/api/a.go"),
        ("Always run the tests before pushing.", "git push", "uv run pytest -q && git push"),
        ("Run `make fmt` before pushing.", "go vet && git push", "gofmt -w . && git push"),
        ("Run cargo clippy before opening a PR.", "gh pr create", "git push"),
        ("Before committing, run `pnpm run lint`.", "git commit && pnpm lint", "pnpm -F web lint && git commit"),
        ("Never commit without running `just ci`.", "echo just ci; git commit", "just ci; git commit"),
        (GOTCHA, "go test ./... | tail", "export SIGN=0; go test ./..."),
        ("`make docs` fails; run it in `site/` instead.", "make docs", "make -C site docs"),
        (GLOBS, "grep -r a --include=*.go .", "grep -r a --include='*.go' src/*"),
    ],
)
def test_a_line_stops_what_it_rules_out_and_no_more(text, broken, kept):
    assert stops(text, broken) and not stops(text, kept)


@pytest.mark.parametrize(
    "text",
    [
        *("Never push unless I ask.", "Never use npm for publishing.", "On CI, never use npm.", "Don't commit."),
        *("Never use npm, except for old branches.", "Never use `any`.", "Don't make changes.", "Use pnpm."),
        *("Don't run the tests before committing.", "Never edit code that you have not read.", "Use tabs, not spaces."),
        "Before finishing, fix what the checkers (`uv run a`, `uv run b`) report.",
        *("If the schema changed, run `make gen` before committing.", "Run `a` or `b` before pushing."),
    ],
)
def test_a_line_that_a_program_cannot_judge_has_no_trigger(text):
    assert not list(Wording(text, None).rules())


def test_a_rule_keeps_to_its_folder():
    assert stops("Never use npm.", "cd web && npm i", "web") and not stops("Never use npm.", "cd webs && npm i", "web")


@pytest.mark.parametrize(
    ("text", "trigger", "refused"),
    [
        ("Installs with yarn break the lock file.", Trigger(commands=("yarn",)), None),
        ("Installs with yarn break the lock file.", Trigger(commands=("npm",)), "names what"),
        ("Use pnpm, not npm.", Trigger(commands=("pnpm",)), "asks for it"),
        ("Never force push.", Trigger(commands=("git push",)), "wider"),
        ("Never push unless asked.", Trigger(commands=("git push",)), "condition"),
        ("We deploy with helm.", Trigger(commands=("helm",)), "rules nothing out"),
        ("What is in db/out is generated, not written.", Trigger(paths=("db/out/*",)), None),
        ("What is in db/out is generated, not written.", Trigger(paths=("*",)), "names what"),
        ("`make check` must pass for each commit.", Trigger(run="make check", before=("commit",)), None),
        ("`make check` must pass for each commit.", Trigger(run="make check", before=("push",)), "before what"),
    ],
)
def test_a_models_proposal_is_held_to_the_line(text, trigger, refused):
    ((_, reason),) = proposed(trigger, Wording(text, None), trap=False)
    assert refused in reason if refused else reason is None
