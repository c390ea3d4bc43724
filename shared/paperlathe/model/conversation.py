"""The one tool loop, which also completes replies that were cut off."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from paperlathe.errors import BadReply
from paperlathe.model.calls import Calls
from paperlathe.model.fitting import Message, TooLong, Transcript
from paperlathe.model.outside import earlier_result, outside_tools
from paperlathe.model.parsing import is_looping, join_pieces, without_thoughts
from paperlathe.model.prompt import TEMPLATES, Prompt
from paperlathe.model.recording import REPLAY
from paperlathe.model.reply import Reply, ToolCall
from paperlathe.model.tools import Tool, calls_in_text

CONTINUATIONS = 3
REMINDERS = 2
CALLS_A_TURN = 16


class CutOff(BadReply):
    """The reply was still not whole after its continuations. Ask for less."""

    def __init__(self, so_far: str) -> None:
        super().__init__("The reply was cut off at the model's length limit. Write less.")
        self.so_far = so_far


class Conversation:
    """Made by `Model.converse`. With `tools` None, not even outside tools are offered.

    Whatever was sent stays in the history as it was, since signed reasoning depends on it.
    """

    def __init__(
        self,
        calls: Calls,
        role: str,
        purpose: str,
        prompt: Prompt,
        tools: Sequence[Tool] | None = None,
        max_tool_turns: int = 0,
        schema: dict[str, Any] | None = None,
    ) -> None:
        self._calls, self._role, self._purpose = calls, role, purpose
        self._opening = Transcript(prompt.system, prompt.parts, schema=schema)
        self._tools = {tool.name: tool for tool in tools or ()}
        self._uses_tools = tools is not None
        self._max_tool_turns = max_tool_turns
        self._messages: list[Message] = []

    async def reply(self, feedback: str | None = None) -> str:
        """Run the model's tool calls until it answers in text."""
        if self._uses_tools and not self._messages:
            for tool in await outside_tools(self._calls, self._role):
                self._tools.setdefault(tool.name, tool)
        if feedback:
            self._messages.append(Message("user", feedback))
        tool_turns = reminders = 0
        while reminders <= REMINDERS:
            may_call = tool_turns < self._max_tool_turns
            text, said = await self._whole_reply(may_call)
            if said.tool_calls and may_call:
                tool_turns += 1
                await self._run_tools(said)
                if tool_turns == self._max_tool_turns:
                    self._tell("answer_now")
                continue
            self._messages.append(replace(said, tool_calls=()))
            if text.strip() and not said.tool_calls:
                return text
            reminders += 1
            self._tell("answer_now" if said.tool_calls else "empty")
        what = "kept calling tools" if said.tool_calls else "sent only empty replies"
        raise BadReply(f"The model {what}, and gave no answer.")

    def show_schema(self) -> None:
        """From now on the schema is in the prompt, and the endpoint is not relied on for it."""
        self._opening = replace(self._opening, schema_in_prompt=True)

    def make_batch(self) -> None:
        """Its reply may well pass the usual cap, and a continuation would send it all again."""
        self._opening = replace(self._opening, is_batch=True, needs_more_output=True)
        # Claude shares no cache between a call whose endpoint enforces a schema and any other.
        self.show_schema()

    def _tell(self, template: str) -> None:
        self._messages.append(Message("user", TEMPLATES.render(template)))

    async def _whole_reply(self, may_call: bool) -> tuple[str, Message]:
        """The text of all pieces, and the last piece, which is not yet in the history."""
        start, text = len(self._messages), ""
        for piece in range(CONTINUATIONS + 1):
            key = self._calls.next_key(self._purpose)
            try:
                reply = await self._calls.complete(
                    self._role, key, self._transcript(may_call, whole_from=start)
                )
            except TooLong:
                if not piece:
                    raise
                break
            written = without_thoughts(reply.text)
            text = without_thoughts(join_pieces(text, written)) if text else written
            said = Message("assistant", written, reply.tool_calls, reply.reasoning)
            if not reply.cut_off:
                if not reply.tool_calls and await self._may_write_calls():
                    before, calls = calls_in_text(text, key.turn)
                    if calls:
                        # A call may span the pieces, so one message takes their place.
                        del self._messages[start:]
                        return before, Message("assistant", before, calls, reply.reasoning)
                return text, said
            if is_looping(text):
                break
            text = "" if reply.tool_calls or not text.strip() else text
            self._ask_for_more(reply, said if text else None)
        raise CutOff(text)

    def _transcript(self, may_call: bool, whole_from: int) -> Transcript:
        """The pieces of a reply that is being continued must not be shortened."""
        messages = [replace(m, whole=at >= whole_from) for at, m in enumerate(self._messages)]
        specs = [tool.spec for tool in self._tools.values()]
        return replace(self._opening, messages=messages, tools=specs, may_call_tools=may_call)

    def _ask_for_more(self, reply: Reply, usable: Message | None) -> None:
        """After a cut. With nothing `usable` so far, the model starts again."""
        has_reasoned = reply.reasoning.is_signed or bool(reply.reasoning.text)
        if has_reasoned or not (usable and usable.text.strip()):
            self._opening = replace(self._opening, needs_more_output=True)
        if not usable:
            self._tell("shorter")
        elif usable.text.strip():
            self._messages.append(usable)
            self._tell("continue")
            # Under an enforced schema the model would have to begin a new value.
            self.show_schema()

    async def _may_write_calls(self) -> bool:
        """A recording may call outside tools that are not set up here."""
        if self._tools or not self._uses_tools:
            return bool(self._tools)
        return (await self._calls.model_name(self._role)).startswith(REPLAY)

    async def _run_tools(self, said: Message) -> None:
        calls = said.tool_calls[:CALLS_A_TURN]
        results = [Message("tool", await self._result(call), answers=call) for call in calls]
        self._messages += [replace(said, tool_calls=calls), *results]

    async def _result(self, call: ToolCall) -> str:
        try:
            if tool := self._tools.get(call.name):
                return await tool.call(call.arguments)
            if (earlier := await earlier_result(self._calls, self._role, call)) is not None:
                return earlier
        except BadReply as error:
            return f"Error: {error}"
        fault = f"There is no tool {call.name!r}" if call.name else "The call is not valid JSON"
        return f"Error: {fault}. The tools are: {', '.join(self._tools) or 'none'}."
