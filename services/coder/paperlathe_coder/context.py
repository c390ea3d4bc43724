"""One step's inputs, opened."""

from dataclasses import dataclass, field, replace
from functools import partial

from paperlathe.document import Document
from paperlathe.errors import Unavailable
from paperlathe.events import Step, StepDone, StepStatus
from paperlathe.formats import Stored, identity_of
from paperlathe.model import Model
from paperlathe.plan import Claim, CodePlan, Module
from paperlathe.reproduction.runs import GivenRepository, Installed
from paperlathe.retrieval.masking import without_results
from paperlathe.runtime.job import Job
from paperlathe.sandbox import Sandbox, choose_sandbox
from paperlathe.sandbox.environment import Environment, InstallFailed, prepare
from paperlathe.sandbox.pip import for_job
from paperlathe.steps import BASELINE, DIAGNOSE, INTEGRATE, CodeInputs
from paperlathe_coder.changing.start import Baseline, Start
from paperlathe_coder.evidence import Files


def text_of(files: Files, path: str) -> str:
    return files[path].decode(errors="replace")


def contract_of(module: Module, files: Files) -> str:
    """The module's contract, as last amended."""
    amended = module.contract_path in files
    return text_of(files, module.contract_path) if amended else module.contract


@dataclass(frozen=True)
class StepContext:
    job: Job
    step: Step
    inputs: CodeInputs
    files: Files
    model: Model
    start: Start | None = None
    """The existing code that the job edits, if it does. `files` then has all of it."""
    _in_use: list[Environment] = field(default_factory=list)
    """Keeps the environment in the cache while the step waits for a model between its runs."""
    _masked: dict[str, Document] = field(default_factory=dict)
    """By the claims that are hidden. Masking is slow, and each part of a prompt asks for it."""

    @classmethod
    async def open(cls, job: Job, step: Step) -> "StepContext":
        inputs = await job.load(CodeInputs, step.inputs)
        files = {path: await job.get(blob) for path, blob in inputs.files.items()}
        if start := await Start.of(job, inputs):
            files = {**start.working, **files}
        return cls(job, step, inputs, files, Model(job, step.id, step.inputs), start)

    @property
    def plan(self) -> CodePlan:
        return self.inputs.plan

    @property
    def module(self) -> Module:
        return self.plan.module(self.step.subject)

    @property
    def scope(self) -> list[Module]:
        """The modules that this step answers for."""
        return [self.module] if self.step.subject else self.plan.modules

    @property
    def editable(self) -> list[Module]:
        """Those of them whose code it may change."""
        is_free = self.start is None or self.step.kind == DIAGNOSE.name
        return [module for module in self.scope if is_free or module.edit]

    def on(self, module: Module) -> "StepContext":
        """The same step, answering for this module."""
        return replace(self, step=self.step.model_copy(update={"subject": module.name}))

    async def whole(self) -> "StepContext":
        """A module's step as if it answered for the whole plan, and what `integrate` made of it."""
        plan = await self.job.load(CodePlan, (await self.job.state()).approved_plan)
        blobs = await self.integrated()
        return replace(
            self,
            step=self.step.model_copy(update={"subject": ""}),
            inputs=self.inputs.model_copy(update={"plan": plan, "files": blobs}),
            files={path: await self.job.get(blob) for path, blob in blobs.items()},
        )

    async def integrated(self) -> dict[str, str]:
        """Every module's blob as `integrate` left it. A module's step holds only those it uses."""
        if not (done := (await self.job.state()).done.get(INTEGRATE.name)):
            return {}
        blobs = (await self.job.load(CodeInputs, done.step.inputs)).files | done.files
        return {path: blob for path, blob in blobs.items() if not path.startswith("tests/")}

    async def baseline(self) -> Baseline:
        done = (await self.job.state()).done.get(BASELINE.name) if self.start else None
        return await self.job.load(Baseline, done.result) if done and done.result else Baseline()

    @property
    def hidden_claims(self) -> list[Claim]:
        """Those whose numbers the experiments are expected to give."""
        return self.plan.claims if self.plan.experiments else []

    async def document(self) -> Document:
        """As models see it."""
        return await self.document_without(self.hidden_claims)

    async def document_without(self, claims: list[Claim]) -> Document:
        if (key := identity_of(claims)) not in self._masked:
            self._masked[key] = without_results(await self.whole_document(), claims)
        return self._masked[key]

    async def whole_document(self) -> Document:
        return await self.job.load(Document, self.inputs.document)

    async def keeps_code(self) -> bool:
        """Whether the job only measures, so that no model is asked to repair anything."""
        return (await self.job.state()).request.keep_code

    async def given_files(self, *paths: str) -> Files:
        """Those of the repository that the job started from, if it did; by default all."""
        if self.start and self.start.order:
            return {p: data for p, data in self.start.given.items() if p in paths or not paths}
        if not (blob := (await self.job.state()).request.repository):
            return {}
        files = (await self.job.load(GivenRepository, blob)).files
        return {path: await self.job.get(files[path]) for path in paths or files if path in files}

    async def installed(self) -> Installed:
        return await self.job.load(Installed, self.inputs.installed)

    async def runtime(self) -> tuple[Sandbox, Environment] | None:
        """Where the code runs; none if it may not, or if nothing could be installed."""
        sandbox, pins = await choose_sandbox(self.job.settings), (await self.installed()).pins
        if not (sandbox and pins):
            return None
        try:
            self._in_use[:] = [await self.environment(pins, wait=False)]
        except InstallFailed as error:
            # These pins installed once, so the fault is not the job's. It waits in the queue.
            raise Unavailable(str(error)) from error
        return sandbox, self._in_use[0]

    async def environment(self, requirements: list[str], *, wait: bool) -> Environment:
        """Installs what this worker lacks, and reports the progress of that."""
        settings = for_job(self.job.settings, (await self.job.state()).request.options)
        on_progress = partial(self.job.progress, self.step.id)
        return await prepare(settings, requirements, wait=wait, on_progress=on_progress)

    async def done(
        self,
        summary: str,
        files: Files | None = None,
        result: Stored | None = None,
        status: StepStatus = "ok",
    ) -> StepDone:
        changed = {
            path: await self.job.put(data)
            for path, data in (files or {}).items()
            if data != self.files.get(path)
        }
        return StepDone(
            step=self.step,
            status=status,
            summary=self.job.settings.redact(summary),
            files=changed,
            result=await self.job.save_result(self.step.id, result) if result else None,
        )
