"""What is being released, and for which platforms."""

import platform
import subprocess
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ("hookctl", "hookctld", "hookctl-mcp")


class Failure(Exception):
    """Its text names the cause and the next step."""


@dataclass(frozen=True)
class Platform:
    target: str
    # As Node.js names them.
    os: str
    cpu: str
    # Matches the end of a wheel's name.
    wheel: str

    @property
    def npm_package(self) -> str:
        return f"hookctl-{self.os}-{self.cpu}"


PLATFORMS = (
    Platform("aarch64-apple-darwin", "darwin", "arm64", "macosx_*_arm64"),
    Platform("x86_64-apple-darwin", "darwin", "x64", "macosx_*_x86_64"),
    Platform("aarch64-unknown-linux-gnu", "linux", "arm64", "manylinux*_aarch64"),
    Platform("x86_64-unknown-linux-gnu", "linux", "x64", "manylinux*_x86_64"),
)


def this_platform() -> Platform:
    system, machine = platform.system().lower(), platform.machine()
    cpu = {"x86_64": "x64", "aarch64": "arm64"}.get(machine, machine)
    for each in PLATFORMS:
        if (each.os, each.cpu) == (system, cpu):
            return each
    raise Failure(f"there are no packages for {system} on {machine}\nUse `cargo install` here.")


@dataclass(frozen=True)
class Project:
    version: str
    description: str
    license: str
    keywords: list[str]

    @classmethod
    def read(cls) -> "Project":
        manifest = tomllib.loads((ROOT / "Cargo.toml").read_text())
        shared, own = manifest["workspace"]["package"], manifest["package"]
        return cls(shared["version"], own["description"], shared["license"], own["keywords"])


def run(*command: str | Path, cwd: Path = ROOT, env: Mapping[str, str] | None = None, seconds: int = 600) -> str:
    """The output of a command that must succeed."""
    line = " ".join(map(str, command))
    try:
        done = subprocess.run(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=seconds
        )
    except FileNotFoundError:
        raise Failure(f"{command[0]} was not found\nInstall it; docs/installing.md lists the tools.") from None
    except subprocess.TimeoutExpired:
        raise Failure(f"`{line}` didn't end within {seconds} s") from None
    if done.returncode != 0:
        raise Failure(f"`{line}` ended with status {done.returncode}:\n{done.stdout}{done.stderr}".rstrip())
    return done.stdout
