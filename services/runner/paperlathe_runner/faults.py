"""Why a run gave no numbers, and what to do about it."""

import re

from paperlathe.reproduction.runs import Cause
from paperlathe.sandbox import CommandResult
from paperlathe.settings import Settings

NO_GPU = (
    "The job asks for a GPU, and this runner has none. Use `paperlathe reproduce` with --no-gpu, "
    "or on a machine with an NVIDIA GPU and its driver."
)
NO_SANDBOX = (
    "This runner has no working sandbox. `paperlathe doctor` says why. Mend that, and go on with "
    "`paperlathe reproduce`."
)
FULL_DISK = "The runner's disk is full. Free some space, and go on with `paperlathe reproduce`."
KILLED = 137
ERROR_CHARS = 400
_ERROR_LINE = re.compile(r"^[\w.]*(?:Error|Exception)\b.*", re.MULTILINE)
_SIGNS: dict[Cause, re.Pattern[str]] = {
    "memory": re.compile(r"MemoryError|out of memory|(?:can't|Cannot) allocate memory"),
    "disk": re.compile(r"No space left on device|Disk quota exceeded|File too large"),
    "nan": re.compile(r"\b(?:nans?|infinity|infs)\b|FloatingPointError", re.IGNORECASE),
}
_LIMITS: dict[str, Cause] = {
    "time": "time",
    "memory": "memory",
    "disk": "disk",
    "processes": "processes",
}


def cause_of(ran: CommandResult) -> Cause:
    """For a command that left no usable result."""
    if ran.reason in _LIMITS:
        return _LIMITS[ran.reason]
    if ran.code == KILLED:
        return "memory"
    error = last_error(ran.output)
    return next((cause for cause, sign in _SIGNS.items() if sign.search(error)), "crash")


def last_error(log: str) -> str:
    lines = _ERROR_LINE.findall(log[-20_000:]) or log.strip().splitlines() or [""]
    return str(lines[-1])[:ERROR_CHARS]


def explain(
    cause: Cause, settings: Settings, ran: CommandResult | None = None, silence: float = 0
) -> str:
    """`silence` is for how many seconds the run had reported nothing."""
    said = last_error(ran.output) if ran and ran.reason == "exit" else ""
    match cause:
        case "budget" if silence > settings.run_idle:
            return (
                f"The compute budget ran out, after the run had reported no progress for "
                f"{silence:.0f} seconds. If its log does not show it stuck, go on with "
                "`paperlathe reproduce` and more --compute."
            )
        case "budget":
            return (
                "The compute budget ran out. Go on with `paperlathe reproduce` and more "
                "--compute; the run resumes from its last checkpoint."
            )
        case "cancelled":
            return "The run was cancelled. `paperlathe reproduce` resumes it."
        case "time":
            return "The run was stopped at its time limit."
        case "memory" if ran and ran.out_of_memory:
            return (
                f"The run needed more than {settings.run_memory_mb} MB of memory. Raise "
                "PAPERLATHE_RUN_MEMORY_MB, and go on with `paperlathe reproduce`."
            )
        case "memory":
            sign = "the system killed it" if ran and ran.code == KILLED else said
            return (
                f"The run ran out of memory ({sign}). Use a runner with more, or with fewer runs "
                "at once, and go on with `paperlathe reproduce`."
            )
        case "disk" if ran and (ran.reason == "disk" or "File too large" in said):
            return (
                f"The run's checkpoints and results grew past {settings.run_disk_mb} MB. Raise "
                "PAPERLATHE_RUN_DISK_MB, and go on with `paperlathe reproduce`."
            )
        case "disk":
            return FULL_DISK
        case "processes":
            return (
                f"The run started more than {settings.sandbox_processes} processes. Raise "
                "PAPERLATHE_SANDBOX_PROCESSES, and go on with `paperlathe reproduce`."
            )
        case "hang" if silence < settings.run_silence:
            return (
                f"The run did nothing for {settings.run_idle:g} seconds, so it was stopped as "
                "hung. Its log shows how far it got. If it is meant to wait, raise "
                "PAPERLATHE_RUN_IDLE, and go on with `paperlathe reproduce`."
            )
        case "hang":
            return (
                f"The run reported no progress for {settings.run_silence:g} seconds, so it was "
                "stopped as hung. If it is only slow, raise PAPERLATHE_RUN_SILENCE, and go on "
                "with `paperlathe reproduce`."
            )
        case "nan":
            return (
                f"The run's numbers became NaN or infinite ({said}). See its curves for where it "
                "diverged, and check the data for missing values."
            )
    what = f"failed: {said}" if ran and ran.code else "ended without a valid result.json"
    return f"The program {what.rstrip('.')}. See its log, and check the data's layout."
