"""Puts a reply together from LiteLLM's chunks, and keeps the order of its blocks."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from paperlathe.model.prompt import encodable
from paperlathe.model.reply import BlockKind, Reasoning, ToolCall


@dataclass
class Assembly:
    chars: int = 0
    """Of all output: text, reasoning and the arguments of calls."""
    _pieces: list[tuple[BlockKind, Any]] = field(default_factory=list)
    _open_calls: dict[int, dict[str, str]] = field(default_factory=dict)
    _reasoning: list[str] = field(default_factory=list)
    _encrypted: dict[str, dict[str, Any]] = field(default_factory=dict)

    def take(self, delta: Any) -> None:
        if reasoning := getattr(delta, "reasoning_content", None):
            self._reasoning.append(reasoning)
            self.chars += len(reasoning)
        for item in getattr(delta, "reasoning_items", None) or ():
            if item.get("encrypted_content"):
                self._encrypted[item["encrypted_content"]] = dict(item)
        for block in getattr(delta, "thinking_blocks", None) or ():
            self._take_thinking(block)
        if delta.content:
            self._pieces.append(("text", delta.content))
            self.chars += len(delta.content)
        for piece in delta.tool_calls or ():
            self._take_call(piece)

    def _take_thinking(self, piece: dict[str, Any]) -> None:
        block = {name: value for name, value in piece.items() if name != "index"}
        last = self._pieces[-1][1] if self._pieces and self._pieces[-1][0] == "thinking" else {}
        if block.get("type") == last.get("type") == "thinking" and not last.get("signature"):
            so_far, more = last.get("thinking") or "", block.get("thinking") or ""
            # The signed block may repeat the whole text.
            whole = more if block.get("signature") and more.startswith(so_far) else so_far + more
            last.update(block, thinking=whole)
        else:
            self._pieces.append(("thinking", block))

    def _take_call(self, piece: Any) -> None:
        call = self._open_calls.get(piece.index)
        # Some servers give every call the index 0.
        if not call or (
            piece.function.name and call["name"] and piece.id not in (None, "", call["id"])
        ):
            call = self._open_calls[piece.index] = {"id": "", "name": "", "arguments": ""}
            self._pieces.append(("call", call))
        call["id"] = call["id"] or piece.id or ""
        call["name"] = piece.function.name or call["name"]
        call["arguments"] += piece.function.arguments or ""
        self.chars += len(piece.function.arguments or "")

    @property
    def text(self) -> str:
        return encodable("".join(piece for kind, piece in self._pieces if kind == "text"))

    @property
    def has_reasoned(self) -> bool:
        thinking = any(kind == "thinking" for kind, _ in self._pieces)
        return thinking or bool(self._reasoning or self._encrypted)

    def tool_calls(self, turn: int) -> list[ToolCall]:
        return [
            ToolCall(
                id=call["id"] or f"call_{turn}_{index}",
                name=encodable(call["name"]),
                arguments=encodable(call["arguments"]),
            )
            for index, call in enumerate(piece for kind, piece in self._pieces if kind == "call")
        ]

    def reasoning(self) -> Reasoning:
        """Thinking with no signature cannot go back, and encrypted items stand in for thinking."""
        pieces = [
            (kind, piece)
            for kind, piece in self._pieces
            if kind != "thinking"
            or (not self._encrypted and (piece.get("signature") or "data" in piece))
        ]
        blocks = [piece for kind, piece in pieces if kind == "thinking"]
        if not blocks and not self._encrypted:
            return Reasoning(text=encodable("".join(self._reasoning)))
        order = []
        for kind, run in groupby(pieces, key=lambda pair: pair[0]):
            values = [piece for _, piece in run]
            order.append((kind, len(encodable("".join(values)) if kind == "text" else values)))
        return Reasoning(blocks=blocks, items=list(self._encrypted.values()), order=order)
