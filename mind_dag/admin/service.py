"""Starting the daemon at login: systemd, launchd or Task Scheduler."""

import getpass
import os
import plistlib
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from mind_dag.admin import daemon_control as control
from mind_dag.core.bundled import PYTHON
from mind_dag.core.errors import MindError
from mind_dag.core.files import digest
from mind_dag.core.home import CONSOLE_LOG, DAEMON_TASK_FILE, default_home, log_path
from mind_dag.hosts import FOLDER_VARIABLES
from mind_dag.publish.service_file import remove_service_file, write_service_file

# Where things are found. A service gets none of the shell's variables, and keys are never copied into its file.
_VARIABLES = (*FOLDER_VARIABLES, "HF_HOME", "HF_HUB_CACHE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")

Command = tuple[str, ...]


@dataclass(frozen=True)
class Service:
    path: Path
    text: str
    activate: tuple[Command, ...]
    deactivate: Command
    encoding: str = "utf-8"
    forget: Command | None = None


def describe(home: Path, manager: str | None = None) -> Service:
    manager = manager or {"darwin": "launchd", "win32": "schtasks"}.get(sys.platform, "systemd")
    # Each MIND_HOME has a service of its own.
    suffix = "" if os.path.realpath(home) == os.path.realpath(default_home()) else f"-{digest(str(home))[:8]}"
    return {"systemd": _systemd, "launchd": _launchd, "schtasks": _schtasks}[manager](home, suffix)


def _command(home: Path) -> list[str]:
    return [*PYTHON, *control.RUN, "--home", str(home)]


def _environment() -> dict[str, str]:
    folders = {name: os.path.abspath(os.path.expanduser(v)) for name in _VARIABLES if (v := os.getenv(name))}
    return {"PATH": os.pathsep.join(filter(os.path.isabs, os.get_exec_path())), **folders}


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%") + '"'


def _systemd(home: Path, suffix: str) -> Service:
    name, systemctl = f"mind{suffix}.service", ("systemctl", "--user")
    program, *arguments = map(_quoted, _command(home))
    lines = [
        "[Unit]",
        "Description=Mind memory daemon",
        "",
        "[Service]",
        "Type=simple",
        f"ExecStart={program} {' '.join(arguments).replace('$', '$$')}",
        *(f"Environment={_quoted(f'{key}={value}')}" for key, value in _environment().items()),
        # Not `always`, which would undo `mind daemon stop`.
        "Restart=on-failure",
        "RestartSec=10",
        "KillMode=mixed",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    reload = (*systemctl, "daemon-reload")
    return Service(
        Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user" / name,
        "\n".join(lines) + "\n",
        activate=(reload, (*systemctl, "enable", name), (*systemctl, "restart", name)),
        deactivate=(*systemctl, "disable", "--now", name),
        forget=reload,
    )


def _launchd(home: Path, suffix: str) -> Service:
    label, domain = f"com.mind.daemon{suffix}", f"gui/{os.getuid() if hasattr(os, 'getuid') else 0}"
    path = Path.home() / "Library" / "LaunchAgents" / f"{label}.plist"
    agent = {
        "Label": label,
        "ProgramArguments": _command(home),
        "EnvironmentVariables": _environment(),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ExitTimeOut": 30,
        "StandardOutPath": str(log_path(home, CONSOLE_LOG)),
        "StandardErrorPath": str(log_path(home, CONSOLE_LOG)),
    }
    return Service(
        path,
        plistlib.dumps(agent, sort_keys=False).decode(),
        activate=(("launchctl", "bootstrap", domain, str(path)),),
        deactivate=("launchctl", "bootout", f"{domain}/{label}"),
    )


def _schtasks(home: Path, suffix: str) -> Service:
    name, path = f"MindDaemon{suffix}", home / DAEMON_TASK_FILE
    program, *arguments = _command(home)
    windowless = Path(program).with_name("pythonw.exe")
    user = escape("\\".join(filter(None, (os.environ.get("USERDOMAIN"), getpass.getuser()))))
    text = f"""\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>Mind memory daemon</Description></RegistrationInfo>
  <Triggers><LogonTrigger><UserId>{user}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="Author"><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
    <RestartOnFailure><Interval>PT1M</Interval><Count>10</Count></RestartOnFailure>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>{escape(str(windowless) if windowless.exists() else program)}</Command>
      <Arguments>{escape(subprocess.list2cmdline(arguments))}</Arguments>
    </Exec>
  </Actions>
</Task>
"""
    return Service(
        path,
        text,
        activate=(("schtasks", "/Create", "/F", "/TN", name, "/XML", str(path)), ("schtasks", "/Run", "/TN", name)),
        deactivate=("schtasks", "/Delete", "/F", "/TN", name),
        encoding="utf-16",
    )


def _call(command: Command) -> str | None:
    """What went wrong, if anything did."""
    if not (program := shutil.which(command[0])):
        return f"{command[0]} was not found"
    try:
        done = subprocess.run(
            [program, *command[1:]], stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=60
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"`{' '.join(command)}` failed: {error}"
    cause = (done.stderr or done.stdout).strip() or f"status {done.returncode}"
    return f"`{' '.join(command)}` failed: {cause}" if done.returncode else None


def _activate(command: Command) -> str | None:
    # For some seconds after a `bootout`, launchd refuses a `bootstrap` with error 5.
    for _ in range(10):
        if "Bootstrap failed: 5:" not in ((fault := _call(command)) or ""):
            break
        time.sleep(1)
    return fault


def _is_ours(service: Service) -> bool:
    try:
        return control.RUN[0] in service.path.read_text(service.encoding, "replace")
    except OSError:
        return False


def install(home: Path, manager: str | None = None) -> Path:
    """Install and start the service, and return its file. A failure leaves no service behind."""
    service = describe(home, manager)
    if os.path.lexists(service.path) and not _is_ours(service):
        raise MindError(f"{service.path} is there already, and we did not write it. Move it away first.")
    control.prepare_home(home)
    was_running = control.stop(home)
    uninstall(home, manager)
    try:
        write_service_file(service.path, service.text.encode(service.encoding))
        fault = next(filter(None, map(_activate, service.activate)), None)
    except (OSError, MindError) as error:
        fault = str(error)
    if fault:
        uninstall(home, manager)
        if was_running:
            control.start(home)
        raise MindError(f"{fault}\nNothing was installed. You can run `mind daemon start` from a login script instead.")
    return service.path


def uninstall(home: Path, manager: str | None = None) -> Path | None:
    """Stop and remove the service. Returns its file, or None when there was none."""
    service = describe(home, manager)
    if not _is_ours(service):
        return None
    control.stop(home)
    _call(service.deactivate)  # it fails when the service was never loaded, and the file has to go either way
    remove_service_file(service.path)
    if service.forget:
        _call(service.forget)
    return service.path
