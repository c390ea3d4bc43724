"""Tells a call of every byte of its response, since LiteLLM passes on no keep-alive.

LiteLLM makes its own HTTP clients, differently for each provider, and has no hook for this. All
of them read through `Response.aiter_raw`, so that is wrapped. Other requests are left as they are.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from contextvars import ContextVar
from typing import Any

listener: ContextVar[Callable[[bytes], None] | None] = ContextVar("listener", default=None)


def report_traffic(response_class: Any) -> None:
    read = response_class.aiter_raw

    async def reporting(response: Any, tell: Callable[[bytes], None], raw: Any) -> Any:
        async with aclosing(raw):
            async for data in raw:
                if response.is_success:
                    tell(data)
                yield data

    def aiter_raw(response: Any, chunk_size: int | None = None) -> AsyncIterator[bytes]:
        raw, tell = read(response, chunk_size), listener.get()
        chunks: AsyncIterator[bytes] = reporting(response, tell, raw) if tell else raw
        return chunks

    response_class.aiter_raw = aiter_raw
