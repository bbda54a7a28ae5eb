"""npm's packages: a launcher, and the programs for each platform. npm installs the one that fits."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from . import wheel
from .project import PLATFORMS, PROGRAMS, ROOT, Platform, Project, run


def pack_launcher(project: Project, repository: str | None, dist: Path) -> None:
    manifest = {
        "name": "hookctl",
        "description": project.description,
        "keywords": project.keywords,
        "type": "module",
        "bin": {name: f"bin/{name}.js" for name in PROGRAMS},
        "engines": {"node": ">=18"},
        "optionalDependencies": {platform.npm_package: project.version for platform in PLATFORMS},
    }
    with package(manifest, project, repository, dist) as folder:
        for name in ("bin", "lib"):
            shutil.copytree(ROOT / "packaging/npm" / name, folder / name)
        shutil.copy(ROOT / "README.md", folder)


def pack_programs(platform: Platform, project: Project, repository: str | None, source: Path, dist: Path) -> None:
    manifest = {
        "name": platform.npm_package,
        "description": f"hookctl's programs for {platform.target}. Install the package hookctl instead.",
        "os": [platform.os],
        "cpu": [platform.cpu],
        **({"libc": ["glibc"]} if platform.os == "linux" else {}),
        # Yarn would otherwise leave the programs inside a zip file.
        "preferUnplugged": True,
    }
    with package(manifest, project, repository, dist) as folder:
        wheel.unpack(source, folder / "bin")


@contextmanager
def package(manifest: Mapping[str, object], project: Project, repository: str | None, dist: Path) -> Iterator[Path]:
    """A folder to fill, which is then packed."""
    whole = {**manifest, "version": project.version, "license": project.license}
    if repository:
        whole["repository"] = {"type": "git", "url": f"git+{repository}.git"}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "package")
        folder.mkdir()
        yield folder
        (folder / "package.json").write_text(json.dumps(whole, indent=2) + "\n")
        shutil.copy(ROOT / "LICENSE", folder)
        run(
            "npm",
            "pack",
            "--cache",
            Path(scratch, "cache"),
            "--no-update-notifier",
            "--pack-destination",
            dist,
            cwd=folder,
        )
