"""The model, endpoint and budget that a local job ran with, kept for `resume`. Never a key."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import quote

from paperlathe.errors import InputError
from paperlathe.formats import Stored
from paperlathe.settings import Settings
from paperlathe_cli.flags import Flags

REMEMBERED = ("model", "api_base", "max_calls", "max_cost")
Values = dict[str, str | int | float]


class Launch(Stored):
    flags: Values = {}
    """From the command line. They outrank a later command's variables and settings file."""
    ambient: Values = {}
    """From variables and the settings file. They fill in where a later command has none."""

    @classmethod
    def of(cls, flags: Flags, settings: Settings) -> Self:
        if flags.max_cost is not None and not math.isfinite(flags.max_cost):
            raise InputError("--max-cost must be a number of dollars, such as 5.")
        return cls(
            flags={name: v for name in REMEMBERED if (v := getattr(flags, name)) is not None},
            ambient=settings.model_dump(include=set(REMEMBERED), exclude_unset=True),
        )

    def after(self, earlier: "Launch") -> "Launch":
        flags, ambient = dict(earlier.flags), dict(earlier.ambient)
        merged = Launch(flags=flags | self.flags, ambient=ambient | self.ambient)
        if (merged.ambient | merged.flags).get("model") != (ambient | flags).get("model"):
            # The old model's endpoint would be sent the new model's key.
            flags.pop("api_base", None)
            ambient.pop("api_base", None)
        return Launch(flags=flags | self.flags, ambient=ambient | self.ambient)

    def environment(self) -> dict[str, str]:
        """For a child process, which also needs the endpoint that `keep` would not write down."""
        return {**os.environ, **{f"PAPERLATHE_{k.upper()}": str(v) for k, v in self.flags.items()}}

    @classmethod
    def recall(cls, settings: Settings, job: str) -> Self:
        try:
            return cls.model_validate_json(record_path(settings, job).read_bytes())
        except (OSError, ValueError):
            return cls()

    def keep(self, settings: Settings, job: str) -> None:
        kept = Launch(
            flags=_lasting(self.flags, settings), ambient=_lasting(self.ambient, settings)
        )
        path = record_path(settings, job)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text(kept.model_dump_json(), encoding="utf-8")
        draft.replace(path)


def record_path(settings: Settings, job: str, suffix: str = "json") -> Path:
    return settings.home / "launches" / f"{quote(job, safe='', errors='replace')}.{suffix}"


def remove_launch_record(settings: Settings, job: str) -> None:
    for suffix in ("json", "log"):
        with suppress(OSError):
            record_path(settings, job, suffix).unlink()


def _lasting(values: Values, settings: Settings) -> Values:
    """Without an endpoint that may hold a key, and with a recording's folder made absolute."""
    kept = dict(values)
    endpoint = str(kept.get("api_base", ""))
    if "@" in endpoint or "?" in endpoint or settings.redact(endpoint) != endpoint:
        del kept["api_base"]
    kind, _, folder = str(kept.get("model", "")).partition(":")
    if kind == "replay" and folder != "demo" and Path(folder).is_dir():
        kept["model"] = f"replay:{Path(folder).absolute()}"
    return kept
