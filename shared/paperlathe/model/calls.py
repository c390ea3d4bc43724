"""A step's calls: each is answered from the log if it can be, and is stored before it is used."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from paperlathe.events import ToolCalled
from paperlathe.model.budget import Bill, Claim, despite_cancelling
from paperlathe.model.choice import choose_model
from paperlathe.model.fitting import Transcript
from paperlathe.model.live import LiveCall
from paperlathe.model.profile import profile_of
from paperlathe.model.recording import REPLAY, recorded_name, recording_for
from paperlathe.model.reply import CallKey, Reply
from paperlathe.runtime.job import Job
from paperlathe.settings import Settings
from paperlathe.state import JobState


@dataclass
class Calls:
    job: Job
    step: str
    inputs: str
    _turns: Counter[str] = field(default_factory=Counter)
    _inherited: dict[str, str] | None = None

    def next_key(self, purpose: str) -> CallKey:
        key = self._upcoming(purpose)
        self._turns[purpose] += 1
        return key

    async def is_answered(self, role: str, purpose: str) -> bool:
        """Whether the log or the recording holds the reply to the purpose's next call."""
        key = self._upcoming(purpose)
        state, name = await self.job.live_state(), await self.model_name(role)
        if await self._stored(key, state):
            return True
        if not name.startswith(REPLAY):
            return False
        return (await recording_for(self.job, name)).find(recorded_name(key, state)) is not None

    async def model_name(self, role: str) -> str:
        return _model_for(role, await self.job.state(), self.job.settings)

    async def complete(self, role: str, key: CallKey, transcript: Transcript) -> Reply:
        state = await self.job.live_state()
        while not (reply := await self._stored(key, state)):
            name = _model_for(role, state, self.job.settings)
            if name.startswith(REPLAY):
                await self._play(role, key, name, state)
            else:
                await self._pay(role, key, name, transcript)
            # If two workers both paid, both go on from the reply that was stored first.
            state = await self.job.live_state()
        return reply

    async def outside_result(
        self, role: str, key: CallKey, tool: str, run: Callable[[], Awaitable[str]] | None
    ) -> str | None:
        """With no `run`, the result only if the log or the recording has it."""
        state = await self.job.live_state()
        if result := await self._stored(key, state):
            return result.text
        name = _model_for(role, state, self.job.settings)
        if name.startswith(REPLAY):
            playback = await recording_for(self.job, name)
            result = (playback.reply if run else playback.find)(recorded_name(key, state))
        elif run:
            result = Reply(text=await run())
        return await despite_cancelling(self._keep(key, tool, result)) if result else None

    async def answer_next(self, purpose: str, called: str, reply: Reply) -> None:
        """Stores the reply to the purpose's next call, which then costs nothing."""
        await despite_cancelling(self._keep(self._upcoming(purpose), called, reply))

    def _upcoming(self, purpose: str) -> CallKey:
        return CallKey(self.step, purpose, self._turns[purpose], self.inputs)

    async def _keep(self, key: CallKey, tool: str, result: Reply) -> str:
        await self.job.live_state()
        blob = await self.job.save(result)
        await self.job.publish(ToolCalled(call=str(key), step=self.step, tool=tool, reply=blob))
        return (await self._stored(key, await self.job.live_state()) or result).text

    async def _stored(self, key: CallKey, state: JobState) -> Reply | None:
        if self._inherited is None:
            self._inherited = (await self.job.inheritance()).replies if state.inheritance else {}
        digest = state.replies.get(str(key)) or self._inherited.get(str(key))
        return await self.job.load(Reply, digest) if digest else None

    async def _play(self, role: str, key: CallKey, name: str, state: JobState) -> None:
        reply = (await recording_for(self.job, name)).reply(recorded_name(key, state))
        claim = Claim(self.job, key, role, name)
        async with claim.held(0.0) as ours:
            if ours:
                await asyncio.sleep(self.job.settings.replay_delay)
                claim.reply, claim.bill = reply, Bill(reply.input_tokens, reply.output_tokens)

    async def _pay(self, role: str, key: CallKey, name: str, transcript: Transcript) -> None:
        profile = await profile_of(self.job.settings, name)
        await LiveCall(self.job, key, role, profile).make(transcript)


def _model_for(role: str, state: JobState, settings: Settings) -> str:
    if picked := state.request.options.model:
        return picked
    if settings.model and settings.model.startswith(REPLAY):
        return settings.model
    by_role = {str(each): name for each, name in settings.role_models.items()}
    return by_role.get(role) or settings.model or choose_model(settings).name
