"""A new user: an empty home, a repository, one agent and no Rust."""

import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from .project import Failure, run

# How this machine reaches the network, for pipx's own pip and for models.
PASSED_ON = ("SSL_CERT", "PIP_", "HF_", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "REQUESTS_CA")
GIT_CONFIG = "[user]\nname = New User\nemail = user@example.com\n[maintenance]\nauto = false\n"


class User:
    def __init__(self, root: Path, registry: str) -> None:
        self.root, self.home, self.repository = root, root / "home", root / "project"
        for folder in (self.home / ".cursor", root / "tools", root / "tmp"):
            folder.mkdir(parents=True)
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        self.env = {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON)} | {
            "HOME": str(self.home),
            "PATH": f"{self.home}/.local/bin:{root}/tools:/usr/bin:/bin",
            "TMPDIR": str(root / "tmp"),
            "npm_config_registry": registry,
            "npm_config_update_notifier": "false",
            "pnpm_config_registry": registry,
        }

    def give(self, *tools: str) -> None:
        for tool in tools:
            # A version manager's shim for Python wouldn't work in another home.
            found = sys.executable if tool == "python3" else shutil.which(tool)
            if not found:
                raise Failure(f"{tool} was not found\nInstall it, or leave this way out with --way.")
            (self.root / "tools" / tool).symlink_to(found)

    def start_project(self, history: Path | None) -> None:
        making = ("clone", "--quiet", history) if history else ("init", "--quiet")
        run("git", *making, self.repository, cwd=self.root, env=self.env)
        self.run("git", "commit", "--quiet", "--allow-empty", "--message", "Begin the trial")

    def run(self, *command: str | Path, **variables: str) -> str:
        return run(*command, cwd=self.repository, env=self.env | variables)

    def clear_caches(self) -> None:
        for name in (".npm", ".cache", ".bun", ".local/share/pnpm", ".local/pipx/.cache", "Library/Caches", "../tmp"):
            shutil.rmtree(self.home / name, ignore_errors=True)
        (self.root / "tmp").mkdir()

    def server(self) -> Path:
        """The program that the agent's settings name."""
        return Path(json.loads((self.home / ".cursor/mcp.json").read_text())["mcpServers"]["hookctl"]["command"])

    def ask_as_agent(self, tool: str) -> str:
        """Starts the server as an editor would, with next to no environment."""
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "trial", "version": "1"}}
        messages: list[dict[str, object]] = [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": {}}},
        ]
        env = {"HOME": str(self.home), "PATH": "/usr/bin:/bin"}
        pipe = subprocess.PIPE
        with subprocess.Popen(
            self.server(), cwd=self.repository, env=env, stdin=pipe, stdout=pipe, text=True
        ) as server:
            assert server.stdin and server.stdout
            deadline = threading.Timer(60, server.kill)
            deadline.start()
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                reply = server.stdout.readline() if "id" in message else ""
            deadline.cancel()
        return reply
