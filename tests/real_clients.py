"""The real agents, run headless in a throwaway home with an emptied environment, against the mock model."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from servers import ROOT
from support import write

SUMMARY = "<state_snapshot>Some work was done.</state_snapshot>"


class Client:
    def __init__(self, program, world, project, url, script, log):
        self.program, self.world, self.project, self.url = program, world, project, url
        self.script, self.log = script, log
        self.environment = {"HOME": str(world.home), "PATH": self._path(), "TERM": "dumb"} | self.set_up()

    def _path(self):
        """`mind`, Node and the system's tools, and no agent of the developer's own."""
        (folder := self.world.home / "bin").mkdir()
        (folder / "node").symlink_to(shutil.which("node"))
        (folder / "mind").symlink_to(Path(sys.executable).with_name("mind"))
        return f"{folder}:/usr/bin:/bin"

    def run(self, *arguments):
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def say(self, prompt, *steps, resume=False, options=()):
        """The conversation as the model last saw it. It answers with `steps`."""
        self.script[prompt] = list(steps)
        self.log.write_text("")
        self.run(*self.arguments(prompt, resume), *options)
        requests = [json.loads(line)["request"] for line in self.log.read_text().splitlines()]
        return next((text for text in map(json.dumps, reversed(requests)) if prompt in text), "")

    def trust(self):
        pass


class ClaudeCode(Client):
    name, command = "claude-code", "claude"

    def set_up(self):
        quiet = ("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "dummy"} | dict.fromkeys(quiet, "1")

    def arguments(self, prompt, resume):
        return ["-p", prompt, *["--continue"] * resume, "--allowedTools", "Bash", "Write"]

    def shell(self, command):
        return {"tool": "Bash", "input": {"command": command}}

    def write(self, path):
        return {"tool": "Write", "input": {"file_path": str(path), "content": "x"}}

    def after_compaction(self, prompt):
        self.run("-p", "/compact", "--continue")
        return self.say(prompt, resume=True)

    def install_plugin(self):
        self.run("plugin", "marketplace", "add", ROOT)
        self.run("plugin", "install", "mind@mind-dag")


class Codex(Client):
    name = command = "codex"

    def set_up(self):
        self.config = write(
            self.world.home / ".codex" / "config.toml",
            'model_provider = "mock"\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n'
            'features.daemon_auto_start = false\nsandbox_mode = "danger-full-access"\n\n'
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{self.url}/v1"\n'
            'env_key = "MOCK_KEY"\nwire_api = "responses"\n',
        )
        return {"MOCK_KEY": "dummy"}

    def arguments(self, prompt, resume):
        return ["exec", *["resume", "--last"] * resume, prompt]

    def shell(self, command):
        return {"tool": "exec", "input": f"text(await tools.exec_command({json.dumps({'cmd': command})}))"}

    def write(self, path):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"
        return {"tool": "exec", "input": f"text(await tools.apply_patch({json.dumps(patch)}))"}

    def after_compaction(self, prompt):
        self.say("Fill the context.", {"text": "Full.", "tokens": 900_000}, resume=True)
        return self.say(prompt, resume=True)

    def install_plugin(self):
        self.run("plugin", "marketplace", "add", ROOT)
        self.run("plugin", "add", "mind@mind-dag")

    def trust(self):
        """What /hooks does in the terminal: it records the hash that Codex gives each hook."""
        requests = (
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "tests", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project)]}},
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([self.program, "app-server"], env=self.environment, **pipes) as server:
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            (listed,) = next(each for each in map(json.loads, server.stdout) if each.get("id") == 2)["result"]["data"]
            server.stdin.close()
        with self.config.open("a") as file:
            for hook in listed["hooks"]:
                if hook["trustStatus"] != "trusted":
                    # A plugin's hook has a second hash, of the plugin's files.
                    hashes = zip(("trusted_hash", "trusted_content_hash"), hook["currentHash"].split("/"), strict=False)
                    file.write(f'\n[hooks.state."{hook["key"]}"]\n')
                    file.writelines(f'{key} = "{value}"\n' for key, value in hashes)


class Gemini(Client):
    name = command = "gemini"

    def set_up(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        trusted = dict.fromkeys((str(self.project), str(ROOT)), "TRUST_FOLDER")
        write(self.world.home / ".gemini" / "settings.json", json.dumps(settings))
        write(self.world.home / ".gemini" / "trustedFolders.json", json.dumps(trusted))
        return {"GOOGLE_GEMINI_BASE_URL": self.url, "GEMINI_API_KEY": "dummy"}

    def arguments(self, prompt, resume):
        return ["--yolo", *["--resume", "latest"] * resume, "-p", prompt]

    def shell(self, command):
        return {"tool": "run_shell_command", "input": {"command": command}}

    def write(self, path):
        return {"tool": "write_file", "input": {"file_path": str(path), "content": "x"}}

    def after_compaction(self, prompt):
        self.script["state_snapshot"] = [{"text": SUMMARY}]
        self.say("Fill the context.", self.shell("true") | {"tokens": 900_000}, resume=True)
        return self.say(prompt, resume=True)

    def install_plugin(self):
        self.run("extensions", "install", ROOT / "plugins" / "gemini", "--consent")
