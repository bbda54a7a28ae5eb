"""From the wheels in a folder to every other package."""

import hashlib
import re
from pathlib import Path

from . import archive, homebrew, npm, wheel
from .project import PLATFORMS, Failure, Project


def pack(project: Project, dist: Path, repository: str | None, tag: str | None) -> None:
    """With a `tag`, this is a release: it must be of that version, for every platform, and have an address."""
    wheels = {each: found for each in PLATFORMS if (found := wheel.find(each, dist, project.version))}
    if not wheels:
        raise Failure(f"{dist} holds no wheel\nRun `scripts/package build` first.")
    if repository and not re.fullmatch(r"https://[\w.:~/-]+", repository):
        raise Failure(f"{repository} is not a repository's address\nGive it as https://HOST/OWNER/NAME.")
    repository = repository and repository.rstrip("/").removesuffix(".git")
    if tag:
        check_tag(project, tag)
        if missing := [each.target for each in PLATFORMS if each not in wheels]:
            raise Failure(f"{dist} has no wheel for {', '.join(missing)}\nA release needs them all.")
        if not repository:
            raise Failure("a release's formula needs an address\nGive --repository.")

    for old in [*dist.glob("hookctl-*.tgz"), *dist.glob("hookctl-*.tar.gz")]:
        old.unlink()
    checksums = {}
    for platform, source in wheels.items():
        checksums[platform] = sha256(archive.pack(platform, project.version, source, dist))
        npm.pack_programs(platform, project, repository, source, dist)
    npm.pack_launcher(project, repository, dist)
    # Without an address, the formula installs from this folder.
    downloads = f"{repository}/releases/download/v{project.version}" if repository else dist.as_uri()
    (dist / "hookctl.rb").write_text(homebrew.formula(project, repository or downloads, downloads, checksums))
    (dist / "SHA256SUMS").write_text(
        "".join(f"{sha256(file)}  {file.name}\n" for file in sorted(dist.glob("hookctl*")))
    )


def check_tag(project: Project, tag: str) -> None:
    if tag != f"v{project.version}":
        raise Failure(f"the tag is {tag}, but Cargo.toml says {project.version}\nCorrect one, and tag again.")


def sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
