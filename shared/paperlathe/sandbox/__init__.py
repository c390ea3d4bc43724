"""The only place where generated code runs."""

from paperlathe.sandbox.choice import Diagnosis, choose_sandbox, diagnose
from paperlathe.sandbox.running import CommandResult, Sandbox

__all__ = ["CommandResult", "Diagnosis", "Sandbox", "choose_sandbox", "diagnose"]
