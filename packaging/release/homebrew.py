"""The Homebrew formula, which installs the archives."""

from collections.abc import Mapping
from itertools import groupby

from .archive import file_name
from .project import ROOT, Platform, Project

BLOCKS = {"darwin": "on_macos", "linux": "on_linux", "arm64": "on_arm", "x64": "on_intel"}


def formula(project: Project, homepage: str, downloads: str, checksums: Mapping[Platform, str]) -> str:
    """`downloads` is the address of the folder that holds the archives."""
    systems = []
    for system, platforms in groupby(checksums, key=lambda platform: platform.os):
        lines = [f"  {BLOCKS[system]} do"]
        for platform in platforms:
            lines += [
                f"    {BLOCKS[platform.cpu]} do",
                f'      url "{downloads}/{file_name(platform, project.version)}"',
                f'      sha256 "{checksums[platform]}"',
                "    end",
            ]
        systems.append("\n".join([*lines, "  end"]))
    text = (ROOT / "packaging/homebrew/hookctl.rb").read_text()
    for name, value in {
        "DESCRIPTION": project.description,
        "HOMEPAGE": homepage,
        "VERSION": project.version,
        "LICENSE": project.license,
        "DOWNLOADS": "\n\n".join(systems),
    }.items():
        text = text.replace(f"@{name}@", value)
    return text
