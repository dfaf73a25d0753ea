"""`mind daemon install`, against stand-ins for the three service managers."""

import os
import plistlib
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support import write

from mind_dag.admin import service

MANAGERS = ("systemd", "launchd", "schtasks")


@pytest.fixture
def calls(world, monkeypatch):
    log = write(world.home / "calls", "")
    for name in ("systemctl", "launchctl", "schtasks"):
        script = f'#!/bin/sh\necho "{name} $*" >> "{log}"\n[ -z "$REFUSAL" ] || {{ echo "$REFUSAL" >&2; exit 1; }}\n'
        write(world.home / "bin" / name, script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{world.home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return log


@pytest.mark.parametrize(
    ("manager", "starts", "removes"),
    [
        ("systemd", "systemctl --user enable mind.service", "systemctl --user disable --now mind.service"),
        ("launchd", "launchctl bootstrap gui/", "launchctl bootout gui/"),
        ("schtasks", "schtasks /Create /F /TN MindDaemon /XML", "schtasks /Delete /F /TN MindDaemon"),
    ],
)
def test_install_and_uninstall(world, calls, manager, starts, removes):
    described = service.describe(world.mind_home, manager)
    printed = world.mind("daemon", "install", "--print", "--manager", manager).stdout
    assert not described.path.exists() and not world.mind_home.exists() and calls.read_text() == ""
    for _ in range(2):
        world.mind("daemon", "install", "--manager", manager)
        assert described.path.read_text(described.encoding) == printed
    assert starts in calls.read_text()
    write(calls, "")
    assert "Removed" in world.mind("daemon", "uninstall", "--manager", manager).stdout
    assert removes in calls.read_text() and not described.path.exists()
    assert "No service" in world.mind("daemon", "uninstall", "--manager", manager).stdout


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_refusal_is_reported_and_leaves_nothing(world, calls, monkeypatch, manager):
    monkeypatch.setenv("REFUSAL", "Failed to connect to bus")
    assert "Failed to connect to bus" in world.mind("daemon", "install", "--manager", manager, status=1).stderr
    assert not service.describe(world.mind_home, manager).path.exists()


def test_someone_elses_unit_is_left_alone(world, calls):
    path = write(service.describe(world.mind_home, "systemd").path, "[Service]\nExecStart=/bin/other\n")
    assert "did not write it" in world.mind("daemon", "install", "--manager", "systemd", status=1).stderr
    assert service.uninstall(world.mind_home, "systemd") is None
    assert "/bin/other" in path.read_text() and calls.read_text() == ""


def test_awkward_paths_survive_and_keys_are_not_copied(world, monkeypatch):
    home = world.home / "100% R&D $HOME" / "mind"
    monkeypatch.setenv("CODEX_HOME", "codex")
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-files")
    unit, agent, task = (service.describe(home, manager) for manager in MANAGERS)
    assert not any("not-for-files" in described.text for described in (unit, agent, task))
    assert unit.path.name != "mind.service" and '100%% R&D $$HOME/mind"' in unit.text
    plist = plistlib.loads(agent.text.encode())
    assert (plist["ProgramArguments"][0], plist["ProgramArguments"][-1]) == (sys.executable, str(home))
    assert plist["EnvironmentVariables"]["CODEX_HOME"] == str(world.home / "codex")
    assert ElementTree.fromstring(task.text.encode(task.encoding)).findtext(".//{*}Arguments").endswith(f'"{home}"')


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(world):
    unit = service.describe(world.home / '100% "R&D" $HOME', "systemd")
    command = ["systemd-analyze", "verify", write(world.home / unit.path.name, unit.text)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and unit.path.name not in done.stderr, done.stderr
