"""Makes `.venv` match the lock files. It needs only the standard library, and starts on 3.8."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
BIN = VENV / "bin"
PYTHON = BIN / "python"
LOCKS = ROOT / "requirements"


def say(text):
    print(text, file=sys.stderr, flush=True)


def succeeds(*command, env=None):
    """Run a set-up step, which leaves stdin and stdout to the command that the user asked for."""
    ran = subprocess.run(command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=2)
    return ran.returncode == 0


def can_apt():
    return os.geteuid() == 0 and shutil.which("apt-get") is not None


def apt_install(*packages):
    say(f"Installing {', '.join(packages)} with apt-get")
    env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    apt = ("apt-get", "-qq", "-oDPkg::Lock::Timeout=120", "-oDpkg::Use-Pty=0")
    succeeds(*apt, "update")
    return succeeds(*apt, "install", "-y", "--no-install-recommends", *packages, env=env)


def prepare(group):
    """Install `setup`, `runtime` or `dev`, unless that is done. Nothing is ever uninstalled."""
    try:
        # Workers that start together must not all install.
        with Path(__file__).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_current(group):
                _install(group)
    except KeyboardInterrupt:
        sys.exit(130)


def _fingerprint(group):
    files = (ROOT / "pyproject.toml", LOCKS / "setup.txt", LOCKS / f"{group}.txt")
    return hashlib.sha256(b"".join([bytes(ROOT), *map(Path.read_bytes, files)])).hexdigest()


def _is_current(group):
    stamp = VENV / f"{group}.stamp"
    return PYTHON.exists() and stamp.exists() and stamp.read_text() == _fingerprint(group)


def _install(group):
    say(f"Setting up {VENV}. This is done once, and again when the dependencies change.")
    if not (PYTHON.exists() and list(VENV.glob("lib/*/site-packages/pip"))):
        _create_venv()
    pip = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps")
    steps = [
        ("--require-hashes", "-r", LOCKS / f"{group}.txt"),
        ("--no-build-isolation", "-e", ROOT),
    ]
    done = succeeds(*pip, "--require-hashes", "-r", LOCKS / "setup.txt")
    if done and group != "setup":
        uv = (PYTHON, "-m", "uv", "pip", "install", "--quiet", "--no-deps", "--python", PYTHON)
        # uv is many times quicker, but only pip knows all of pip's proxy and certificate settings.
        done = all(succeeds(*uv, *step, env=uv_env()) or succeeds(*pip, *step) for step in steps)
    if not done:
        sys.exit(
            "The dependencies could not be installed. Fix the cause above, and run this again."
        )
    if group != "setup":
        # uv writes no bytecode, and where Python may not either, every start would take seconds.
        sources = (VENV / "lib", "shared", "services", "cli")
        succeeds(PYTHON, "-W", "ignore", "-m", "compileall", "-qq", "-j0", *sources)
    for name in ("dev", "runtime") if group == "dev" else (group,):
        (VENV / f"{name}.stamp").write_text(_fingerprint(name))


def uv_env():
    """Points uv at the index that pip is set to use."""
    env = dict(os.environ)
    query = (PYTHON, "-m", "pip", "config", "get", "global.index-url")
    index = env.get("PIP_INDEX_URL") or subprocess.run(query, capture_output=True).stdout.decode()
    if index.strip() and "UV_INDEX_URL" not in env:
        env.setdefault("UV_DEFAULT_INDEX", index.strip())
    return env


def _create_venv():
    if not PYTHON.exists():
        # The Python that these were for has been removed, or there never was one.
        for stale in [*VENV.glob("*.stamp"), *BIN.glob("python*")]:
            stale.unlink()
        succeeds(_recent_python(), "-m", "venv", "--without-pip", VENV)
    get_pip = (PYTHON, "-m", "ensurepip", "--default-pip")
    # Debian keeps ensurepip in a package of its own.
    if not (
        succeeds(*get_pip) or (can_apt() and apt_install("python3-venv") and succeeds(*get_pip))
    ):
        sys.exit("This Python cannot make a virtual environment. On Debian, install python3-venv.")


def _recent_python():
    names = (sys.executable, "python3.13", "python3.12", "python3.11")
    for python in filter(None, map(shutil.which, names)):
        if succeeds(python, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"):
            return python
    sys.exit("Paperlathe needs Python 3.11 or newer. Install it, and run this again.")
