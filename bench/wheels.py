"""Whether Paperlathe installs from wheels alone, for each Python and platform.

    python -m bench.wheels

It asks the package index and installs nothing. It exits 1 if the locks fail for a supported pair.
"""

import os
import re
import subprocess
import sys
import tempfile

from scripts.bootstrap import ROOT, uv_env

PYTHONS = ["3.11", "3.12", "3.13", "3.14", "3.15"]
# Each has uv's name for it, and the version of macOS.
SUPPORTED = {
    "Linux x86-64, glibc 2.28": ("x86_64-manylinux_2_28", ""),
    "Linux arm64, glibc 2.28": ("aarch64-manylinux_2_28", ""),
    "macOS 14, Apple silicon": ("aarch64-apple-darwin", "14.0"),
}
OTHERS = {
    "macOS 13, Apple silicon": ("aarch64-apple-darwin", "13.0"),
    "macOS 15, Intel": ("x86_64-apple-darwin", "15.0"),
    "Linux x86-64, musl": ("x86_64-unknown-linux-musl", ""),
}
LOCKED = ["--no-deps", "--require-hashes", "-r", "requirements/setup.txt"]
WAYS = {
    "scripts/paperlathe": [*LOCKED, "-r", "requirements/runtime.txt"],
    "scripts/test": [*LOCKED, "-r", "requirements/dev.txt"],
    "pip install .": ["-r", "pyproject.toml"],
}


def lacking(python, platform, way, env):
    """The first package that has no wheel, or None."""
    target, macos = platform
    with tempfile.TemporaryDirectory() as empty:
        argv = [sys.executable, "-m", "uv", "pip", "install", "--dry-run", "--only-binary=:all:"]
        argv += [f"--python-version={python}", f"--python-platform={target}", f"--target={empty}"]
        ran = subprocess.run(
            [*argv, f"--python={sys.executable}", *WAYS[way]],
            cwd=ROOT,
            env=env | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {}),
            capture_output=True,
            text=True,
        )
    if ran.returncode == 0:
        return None
    said = " ".join(ran.stderr.split())
    if not (
        named := re.search(r"([a-z][\w.-]*)(?:[{<>=]\S*)? ha(?:s|ve) no (usable )?wheels", said)
    ):
        sys.exit(f"Python {python} on {target} could not be checked:{os.linesep}{ran.stderr}")
    return named[1]


def main():
    env, broken = uv_env(), False
    for way in WAYS:
        print(f"\n| `{way}` | {' | '.join(PYTHONS)} |\n|{' --- |' * (1 + len(PYTHONS))}")
        for name, platform in (SUPPORTED | OTHERS).items():
            found = [lacking(python, platform, way, env) for python in PYTHONS]
            cells = (f"no {each}" if each else "yes" for each in found)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
            broken |= name in SUPPORTED and way == "scripts/paperlathe" and any(found)
    sys.exit(broken)


if __name__ == "__main__":
    main()
