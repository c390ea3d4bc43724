"""How many tokens a model takes and writes, as first assumed and as its refusals correct it."""

import sys
from dataclasses import dataclass

RAISED_CAP_FACTOR = 4
SHORTEST_USEFUL_REPLY = 2048


@dataclass
class Limits:
    context: int
    usual_reply: int
    longest_reply: int
    """The ceiling for a cap that is raised after reasoning used up the usual one."""
    longest_prompt: int = sys.maxsize
    """By our estimate, which a tokenizer may exceed."""
    tokens_a_minute: int = sys.maxsize
    """Of the account's plan. Some providers refuse a request whose prompt and cap pass it."""

    @property
    def usual_cap(self) -> int:
        return min(self.usual_reply, self.longest_reply, self.context // 4)

    @property
    def window(self) -> int:
        """The tokens that a prompt may take."""
        return min(self.context - self.usual_cap, self.longest_prompt, self.plan_window)

    @property
    def is_held_by_plan(self) -> bool:
        return self.tokens_a_minute < sys.maxsize

    @property
    def plan_window(self) -> int:
        reply = min(SHORTEST_USEFUL_REPLY, self.usual_cap, self.tokens_a_minute // 4)
        return self.tokens_a_minute - reply

    def output_cap(self, prompt_tokens: int, *, raised: bool) -> int:
        cap = self.usual_cap
        if raised:
            room = self.context - prompt_tokens * 5 // 4
            cap = max(cap, min(cap * RAISED_CAP_FACTOR, self.longest_reply, room))
        return min(cap, self.tokens_a_minute - prompt_tokens)
