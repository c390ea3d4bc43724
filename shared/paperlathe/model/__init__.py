"""The one way to a model: fitted, budgeted, retried, and stored before use."""

from paperlathe.model.batches import Batch
from paperlathe.model.client import Model
from paperlathe.model.conversation import Conversation, CutOff
from paperlathe.model.fitting import TooLong
from paperlathe.model.prompt import Part, Prompt, Templates, estimate_tokens
from paperlathe.model.tools import Tool
from paperlathe.settings.model import Role

__all__ = [
    "Batch",
    "Conversation",
    "CutOff",
    "Model",
    "Part",
    "Prompt",
    "Role",
    "Templates",
    "TooLong",
    "Tool",
    "estimate_tokens",
]
