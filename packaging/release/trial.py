"""Installs each package as a new user, and checks that what it sets up works and lasts."""

import json
import os
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from . import registry
from .project import PROGRAMS, Failure, Project, run
from .user import User
from .ways import Way, ways

NATIVE = (b"\x7fELF", b"\xcf\xfa\xed\xfe")


@dataclass(frozen=True)
class Options:
    # None is every way whose tools are installed.
    ways: list[str] | None
    history: Path | None
    model: str | None
    check: str | None


def try_all(project: Project, dist: Path, options: Options) -> None:
    known = ways(project, dist, Path())
    if unknown := set(options.ways or ()) - set(known):
        raise Failure(f"no way is called {', '.join(sorted(unknown))}\nChoose among {', '.join(known)}.")
    failed = []
    with registry.serve(dist) as address:
        for name in options.ways or known:
            if not options.ways and (lacking := [tool for tool in known[name].tools if not shutil.which(tool)]):
                print(f"skip  {name:9} {lacking[0]} is not installed", flush=True)
                continue
            with tempfile.TemporaryDirectory(prefix="hookctl") as scratch:
                user = User(Path(scratch).resolve(), address)
                try:
                    print(f"ok    {name:9} {try_one(user, ways(project, dist, user.home)[name], options)}", flush=True)
                except Failure as failure:
                    print(f"FAIL  {name:9} {failure}", flush=True)
                    failed.append(name)
                finally:
                    stop_daemon(user)
    if failed:
        raise Failure(f"these ways failed: {', '.join(failed)}\nTry one alone with `scripts/package try --way NAME`.")


def try_one(user: User, way: Way, options: Options) -> str:
    user.give("git", *(() if way.compiles else way.tools))
    expect(not shutil.which("cargo", path=user.env["PATH"]), "the new user has Rust, in /usr/bin")
    user.start_project(options.history)

    started = time.monotonic()
    install(user, way)
    report = json.loads(user.run(*way.start, "setup", "--yes", "--json"))
    expect_answer(user, "after setup")
    seconds = time.monotonic() - started

    folder = Path(report["programs"])
    expect(user.server().parent == folder, f"setup names {folder}, but the agent runs {user.server()}")
    for program in PROGRAMS:
        with (folder / program).open("rb") as file:
            expect(file.read(4) in NATIVE, f"{folder / program} is not a native program")
    if options.model:
        user.run(*way.start, "model", "install", options.model)
    # The daemon that the package started is still running.
    install(user, way)
    user.clear_caches()
    if options.model:
        expect_meaning(user, folder)
    user.run(folder / "hookctl", "daemon", "stop")
    expect_answer(user, "after installing again and clearing caches")
    expect_hook(user, folder)
    user.run(folder / "hookctl", "doctor")

    checked = ""
    if options.check:
        said = run(
            "sh", "-c", options.check, cwd=Path.cwd(), env=os.environ | {"HOOKCTL_BIN": str(folder)}, seconds=3600
        )
        checked = "; " + (said.splitlines() or ["checked"])[-1]
    place = f"~/{folder.relative_to(user.home)}"
    return f"first answer after {seconds:.1f} s with {report['install']['commits']} commits; runs from {place}{checked}"


def install(user: User, way: Way) -> None:
    if way.compiles:
        run(*way.install, cwd=user.root, seconds=3600)
    elif way.install:
        user.run(*way.install)


def expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def expect_answer(user: User, when: str) -> None:
    expect(user.server().exists(), f"{when}, {user.server()} is gone")
    answer = user.ask_as_agent("git_log")
    expect("Begin the trial" in answer, f"{when}, the agent got {answer!r}")


def expect_hook(user: User, folder: Path) -> None:
    user.run("git", "commit", "--quiet", "--allow-empty", "--message", "Heard by the hook", GEMINI_CLI="1")
    expect_found(user, folder, "Heard by the hook", "--agent", "gemini")


def expect_meaning(user: User, folder: Path) -> None:
    note = "Customers are billed on the first day of each month"
    user.run(folder / "hookctl", "capture", "decision", "--message", note)
    expect_found(user, folder, note, "invoice schedule", "--type", "decision")


def expect_found(user: User, folder: Path, text: str, *search: str) -> None:
    deadline = time.monotonic() + 30
    while text not in user.run(folder / "hookctl", "search", *search):
        expect(time.monotonic() < deadline, f"`hookctl search {' '.join(search)}` never found {text!r}")
        time.sleep(0.1)


def stop_daemon(user: User) -> None:
    """Where the programs are already gone, the daemon exits once its socket is."""
    with suppress(Failure, OSError):
        user.run(user.server().with_name("hookctl"), "daemon", "stop")
