"""The archive for people, `cargo binstall` and Homebrew. Cargo.toml tells binstall the same names."""

import shutil
import tarfile
import tempfile
from pathlib import Path

from . import wheel
from .project import ROOT, Platform


def file_name(platform: Platform, version: str) -> str:
    return f"hookctl-{version}-{platform.target}.tar.gz"


def folder_name(platform: Platform) -> str:
    """It has no version, so unpacking a newer archive upgrades the programs where hooks expect them."""
    return f"hookctl-{platform.target}"


def pack(platform: Platform, version: str, source: Path, dist: Path) -> Path:
    file = dist / file_name(platform, version)
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(file, "w:gz", compresslevel=6) as archive:
        folder = Path(scratch, folder_name(platform))
        wheel.unpack(source, folder)
        for name in ("README.md", "LICENSE"):
            shutil.copy(ROOT / name, folder)
        archive.add(folder, folder.name, filter=without_owner)
    return file


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Unpacked by root, the programs would otherwise belong to whoever has the builder's user id."""
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member
