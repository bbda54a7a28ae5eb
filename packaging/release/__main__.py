"""Builds hookctl's packages for this machine, and tries each. With no step, it does build, pack and try."""

import argparse
import os
import sys
from pathlib import Path

from . import pack, trial, wheel
from .project import PLATFORMS, ROOT, Failure, Project, this_platform


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/package", description=__doc__)
    add = parser.add_argument
    target = Path(os.environ.get("CARGO_TARGET_DIR") or ROOT / "target")
    add("step", nargs="?", choices=["build", "pack", "try"], help="the wheel; the rest from wheels; each as a new user")
    add("--dist", type=Path, default=target / "dist", metavar="FOLDER", help="for the packages [default: target/dist]")
    add("--target", choices=[each.target for each in PLATFORMS], metavar="TRIPLE", help="build for another platform")
    add("--repository", metavar="URL", help="where releases are, for the formula and npm's manifests")
    add("--tag", help="refuse any other version, and in pack anything short of a whole release")
    add("--way", action="append", metavar="NAME", help="try only this; repeatable [default: all that are installed]")
    add("--history", type=Path, metavar="CLONE", help="try in a clone of this repository")
    add("--model", metavar="NAME", help="also try search by meaning, with this model or folder")
    add("--check", metavar="COMMAND", help="also run this for each way, with HOOKCTL_BIN naming its programs' folder")
    return parser.parse_args()


def main() -> None:
    args, project = arguments(), Project.read()
    dist = args.dist.resolve()
    if args.tag:
        pack.check_tag(project, args.tag)
    if args.step in (None, "build"):
        wheel.build(next((each for each in PLATFORMS if each.target == args.target), None) or this_platform(), dist)
    if args.step in (None, "pack"):
        pack.pack(project, dist, args.repository, args.tag)
        print(*sorted(dist.iterdir()), sep="\n", flush=True)
    if args.step in (None, "try"):
        model = str(Path(args.model).resolve()) if args.model and Path(args.model).is_dir() else args.model
        trial.try_all(
            project, dist, trial.Options(args.way, args.history and args.history.resolve(), model, args.check)
        )


try:
    main()
except Failure as failure:
    sys.exit(f"error: {failure}")
