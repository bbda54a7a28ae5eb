"""Each way of installing, as the commands that a user would type."""

from dataclasses import dataclass
from pathlib import Path

from . import archive, wheel
from .project import ROOT, Failure, Project, this_platform

Words = tuple[str | Path, ...]


@dataclass(frozen=True)
class Way:
    # The programs that it needs on PATH.
    tools: tuple[str, ...]
    # How `hookctl` is started.
    start: Words = ("hookctl",)
    # Run again, it must be an upgrade.
    install: Words = ()
    # Building from source is the one way that needs Rust, and minutes.
    compiles: bool = False


def ways(project: Project, dist: Path, home: Path) -> dict[str, Way]:
    platform = this_platform()
    file = wheel.find(platform, dist, project.version)
    packed = dist / archive.file_name(platform, project.version)
    if not file or not packed.exists():
        raise Failure(f"{dist} has no packages for this machine\nRun `scripts/package build`, then `pack`.")
    local = ("--no-index", "--find-links", dist)
    cargo = ("cargo", "install", "--locked", "--force", "--git", ROOT.as_uri(), "--root", home / ".local")
    return {
        "npx": Way(("node", "npx"), start=("npx", "--yes", "hookctl")),
        "npm": Way(("node", "npm"), install=("npm", "install", "--global", "--prefix", home / ".local", "hookctl")),
        "pnpm": Way(("node", "pnpm"), start=("pnpm", "dlx", "hookctl")),
        "bunx": Way(("bun",), start=("bun", "x", "--bun", "hookctl")),
        "uvx": Way(("uv", "uvx", "python3"), start=("uvx", *local, "hookctl")),
        "uv": Way(("uv", "python3"), install=("uv", "tool", "install", "--reinstall", *local, "hookctl")),
        "pipx-run": Way(("pipx",), start=("pipx", "run", "--spec", file, "hookctl")),
        "pipx": Way(("pipx",), install=("pipx", "install", "--force", file)),
        "archive": Way(
            ("tar",), (home / archive.folder_name(platform) / "hookctl",), ("tar", "-xzf", packed, "-C", home)
        ),
        "cargo": Way(("cargo",), install=(*cargo, "--target-dir", dist.parent / "install", "hookctl"), compiles=True),
    }
