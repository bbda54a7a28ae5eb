"""Packs stand-ins for the four wheels, with the real npm."""

import json
import re
import shutil
import tarfile
import tempfile
import tomllib
import unittest
import zipfile
from dataclasses import replace
from pathlib import Path

from release import registry, wheel
from release.pack import pack, sha256
from release.project import PLATFORMS, PROGRAMS, ROOT, Failure, Project, run, this_platform
from release.user import User

PROJECT = replace(Project.read(), version="1.2.3-dev")
REPOSITORY = "https://example.com/owner/name"
TAGS = ("macosx_11_0_arm64", "macosx_10_12_x86_64", "manylinux_2_28_aarch64", "manylinux_2_28_x86_64")


def write_wheel(dist: Path, tag: str, says: str, version: str = "1.2.3.dev0") -> None:
    with zipfile.ZipFile(dist / f"hookctl-{version}-py3-none-{tag}.whl", "w") as file:
        for name in PROGRAMS:
            file.writestr(f"hookctl-{version}.data/scripts/{name}", f"#!/bin/sh\necho {name} {says}\n")


class Release(unittest.TestCase):
    dist: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.dist = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for platform, tag in zip(PLATFORMS, TAGS, strict=True):
            write_wheel(cls.dist, tag, platform.target)
        pack(PROJECT, cls.dist, REPOSITORY + ".git", "v1.2.3-dev")

    def test_npm_installs_only_this_platforms_programs_and_needs_no_script(self) -> None:
        with tempfile.TemporaryDirectory() as scratch, registry.serve(self.dist) as address:
            user = User(Path(scratch), address)
            user.give("git", "node", "npm")
            user.start_project(None)
            user.run("npm", "install", "--global", "--ignore-scripts", "--prefix", user.home / ".local", "hookctl")
            for name in PROGRAMS:
                self.assertEqual(user.run(name), f"{name} {this_platform().target}\n")
            installed = (user.home / ".local/lib/node_modules/hookctl/node_modules").iterdir()
            self.assertEqual([folder.name for folder in installed], [this_platform().npm_package])
        for tarball in self.dist.glob("*.tgz"):
            self.assertEqual({"scripts", "dependencies"} & registry.manifest_of(tarball).keys(), set())

    def test_each_archive_is_where_binstall_is_told_to_look(self) -> None:
        told = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["metadata"]["binstall"]
        for platform in PLATFORMS:
            values = {"repo": REPOSITORY, "name": "hookctl", "version": PROJECT.version, "target": platform.target}
            url = told["pkg-url"].replace(" ", "").format(**values)
            self.assertIn(f'url "{url}"', (self.dist / "hookctl.rb").read_text())
            with tarfile.open(self.dist / url.rsplit("/", 1)[1]) as archive:
                for name in PROGRAMS:
                    member = archive.getmember(told["bin-dir"].replace(" ", "").format(bin=name, **values))
                    content = archive.extractfile(member)
                    assert content
                    self.assertEqual((member.mode, member.uid), (0o755, 0))
                    self.assertIn(f"{name} {platform.target}".encode(), content.read())

    def test_the_formula_gives_each_platform_its_own_archive_and_checksum(self) -> None:
        text = (self.dist / "hookctl.rb").read_text()
        self.assertNotIn("@", text)
        found = re.findall(r'on_(arm|intel) do\n +url ".*/(.*)"\n +sha256 "(.*)"', text)
        self.assertEqual([cpu for cpu, _, _ in found], ["arm", "intel"] * 2)
        self.assertRegex(text, r"(?s)on_macos.*aarch64-apple.*x86_64-apple.*on_linux.*aarch64-unk.*x86_64-unk")
        for _, name, checksum in found:
            self.assertEqual(checksum, sha256(self.dist / name))
        if shutil.which("ruby"):
            run("ruby", "-c", self.dist / "hookctl.rb")

    def test_every_file_has_its_checksum(self) -> None:
        listed = dict(line.split()[::-1] for line in (self.dist / "SHA256SUMS").read_text().splitlines())
        files = [file for file in self.dist.iterdir() if file.name != "SHA256SUMS"]
        self.assertEqual((len(files), listed), (14, {file.name: sha256(file) for file in files}))

    def test_the_launcher_asks_for_exactly_its_own_version(self) -> None:
        manifest = registry.manifest_of(self.dist / "hookctl-1.2.3-dev.tgz")
        self.assertEqual(list(manifest["optionalDependencies"].values()), ["1.2.3-dev"] * 4)
        self.assertIn(f"git+{REPOSITORY}.git", json.dumps(manifest))


class Refusals(unittest.TestCase):
    def test_a_release_must_be_whole_and_of_its_tags_version(self) -> None:
        dist = Path(self.enterContext(tempfile.TemporaryDirectory()))

        def refused(cause: str, repository: str | None, tag: str | None) -> None:
            with self.assertRaisesRegex(Failure, cause):
                pack(PROJECT, dist, repository, tag)

        refused("holds no wheel", None, None)
        write_wheel(dist, TAGS[0], "")
        refused("Cargo.toml says 1.2.3-dev", REPOSITORY, "v1.2.3")
        refused("no wheel for x86_64-apple-darwin", REPOSITORY, "v1.2.3-dev")
        refused("not a repository's address", "git@example.com:owner/name", None)
        for tag in TAGS:
            write_wheel(dist, tag, "")
        refused("--repository", None, "v1.2.3-dev")
        write_wheel(dist, TAGS[0], "", version="1.2.2")
        refused("is not of version", None, None)

    def test_versions_map_to_pypis(self) -> None:
        versions = ["1.0.0", "1.0.0-dev", "1.0.0-rc.2", "1.0.0-beta1"]
        self.assertEqual(list(map(wheel.python_version, versions)), ["1.0.0", "1.0.0.dev0", "1.0.0rc2", "1.0.0b1"])
        with self.assertRaisesRegex(Failure, "PyPI has no form"):
            wheel.python_version("1.0.0-nightly")
