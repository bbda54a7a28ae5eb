"""The wheel. It is the one thing that is compiled: every other package takes its programs from it."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

from .project import PROGRAMS, ROOT, Failure, Platform

# zig links against this glibc's symbols, and maturin refuses a program that needs anything newer.
PORTABLE_LINUX = ("--zig", "--compatibility", "manylinux_2_28", "--auditwheel", "check")
# These build scripts would otherwise link to whichever zlib and libgit2 the building machine has.
SELF_CONTAINED = {"LIBZ_SYS_STATIC": "1", "LIBGIT2_NO_PKG_CONFIG": "1"}


def build(platform: Platform, dist: Path) -> None:
    if not shutil.which("maturin"):
        raise Failure("maturin was not found\nRun `pip install -r packaging/requirements.txt`.")
    for old in candidates(platform, dist):
        old.unlink()
    command = ["maturin", "build", "--release", "--target", platform.target, "--out", str(dist)]
    command += PORTABLE_LINUX if platform.os == "linux" else ()
    if subprocess.run(command, cwd=ROOT / "packaging/pypi", env={**os.environ, **SELF_CONTAINED}).returncode != 0:
        raise Failure(f"the wheel for {platform.target} wasn't built\nSee maturin's output above.")


def candidates(platform: Platform, dist: Path) -> list[Path]:
    return sorted(dist.glob(f"hookctl-*-{platform.wheel}.whl"))


def find(platform: Platform, dist: Path, version: str) -> Path | None:
    found = candidates(platform, dist)
    for wheel in found:
        if wheel.name.split("-")[1] != python_version(version):
            raise Failure(f"{wheel} is not of version {version}\nRemove it, and build again.")
    return found[0] if found else None


def python_version(version: str) -> str:
    """Cargo's version as maturin writes it: 1.0.0-dev is 1.0.0.dev0, and 1.0.0-rc.2 is 1.0.0rc2."""
    release, _, suffix = version.partition("-")
    if not suffix:
        return release
    stage = suffix.rstrip(".0123456789")
    marks = {"dev": ".dev", "alpha": "a", "beta": "b", "rc": "rc"}
    if stage not in marks:
        raise Failure(f"PyPI has no form of the version {version}\nEnd it in one of {', '.join(marks)}.")
    return release + marks[stage] + (suffix.removeprefix(stage).lstrip(".") or "0")


def unpack(wheel: Path, folder: Path) -> None:
    """Puts the three programs in `folder`."""
    folder.mkdir(parents=True)
    with zipfile.ZipFile(wheel) as archive:
        scripts = {Path(name).name: name for name in archive.namelist() if ".data/scripts/" in name}
        for program in PROGRAMS:
            if program not in scripts:
                raise Failure(f"{wheel} lacks {program}\nBuild it again.")
            (folder / program).write_bytes(archive.read(scripts[program]))
            (folder / program).chmod(0o755)
