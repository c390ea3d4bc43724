"""Looks into experiments that crashed or missed the paper, and mends a bug or picks a reading."""

from dataclasses import dataclass, field

from paperlathe.errors import BadReply, InputError, ModelUnusable, NoModel, NotRecorded
from paperlathe.events import StepDone
from paperlathe.model import Part, Prompt
from paperlathe.model.sections import Section, split_sections
from paperlathe.reproduction.history import History
from paperlathe.reproduction.runs import Diagnosed, Readings
from paperlathe.reproduction.trial import Trial
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import DIAGNOSE
from paperlathe_coder.checks.diagnose import diagnose as run_checks
from paperlathe_coder.checks.review import review
from paperlathe_coder.context import StepContext
from paperlathe_coder.diagnosis.authors_code import authors_code_parts
from paperlathe_coder.diagnosis.limits import forbidden_changes
from paperlathe_coder.diagnosis.symptoms import symptoms_of, troubled
from paperlathe_coder.prompting import briefing
from paperlathe_coder.prompting.experiments import experiment_parts
from paperlathe_coder.repair.draft import Draft
from paperlathe_coder.repair.loop import apply_edit
from paperlathe_coder.repair.symptoms import describe
from paperlathe_coder.repair.tools import RepairTools
from paperlathe_coder.results import Checked, Diagnosis

ROUNDS = 3
NOTE_CHARS = 1500


@handles(DIAGNOSE)
async def diagnose(context: StepContext) -> StepDone:
    done = (await context.job.state()).done
    history = await History.load(
        context.job, context.plan, {s: done[s] for s in context.inputs.results}
    )
    inquiry = _Inquiry(
        context, history, troubled(history), RepairTools(context, Draft(context.files))
    )
    try:
        return await inquiry.conclude()
    except NotRecorded:
        note = "The recording has no diagnosis."
    except (InputError, ModelUnusable) as error:
        if not await context.keeps_code():
            raise
        return await _skipped(context, error)
    except BadReply as error:
        note = f"The diagnosis led to no change that was allowed. {error}"
    note = context.job.settings.redact(note)[:NOTE_CHARS]
    return await context.done(note, None, Diagnosed(note=note))


async def _skipped(context: StepContext, error: Exception) -> StepDone:
    """A job that only measures needs no model. The step fails, so that a fork does it again."""
    cause = error.cause if isinstance(error, NoModel) else str(error)
    cause = context.job.settings.redact(cause)[:NOTE_CHARS]
    note = f"The diagnosis was skipped, since it needs a model (--model). {cause}"
    await context.job.warn(note)
    return await context.done(note, None, Diagnosed(note=note), "failed")


@dataclass
class _Inquiry:
    context: StepContext
    history: History
    trials: list[Trial]
    tools: RepairTools
    readings: dict[str, Readings] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    async def conclude(self) -> StepDone:
        context = self.context
        talk = context.model.converse("coder", "diagnose", await self._prompt(), self.tools.tools)
        feedback = None
        for _ in range(ROUNDS):
            reply = await talk.reply(feedback)
            try:
                checks = await self._take(reply)
                break
            except BadReply as error:
                feedback = str(error)
        else:
            raise BadReply(feedback)
        note = context.job.settings.redact(" ".join(self.notes))[:NOTE_CHARS]
        checked = await context.job.save(await self._reviewed(checks)) if checks else None
        result = Diagnosed(note=note, readings=self.readings, checked=checked)
        return await context.done(note, self.tools.draft.files, result)

    async def _take(self, reply: str) -> Diagnosis | None:
        """Carries the reply out, and returns what the checks say of the code if it changed."""
        context = self.context
        first, *sections = split_sections(reply, ["FILE", "EDIT", "READING"])
        self.notes.append(first.prose.strip())
        for section in sections:
            if section.keyword == "READING":
                self._choose(section)
            else:
                apply_edit(section, self.tools)
        files = self.tools.draft.files
        if files == context.files:
            return None
        if faults := forbidden_changes(context.plan, context.files, files, self.trials):
            raise BadReply("\n".join(faults))
        checks = await run_checks(context, files)
        if (
            not checks.clean
            and checks.failure_counts > (await run_checks(context, context.files)).failure_counts
        ):
            raise BadReply(f"Your edits stand, but the checks now say:\n\n{describe(checks)}")
        return checks

    def _choose(self, section: Section) -> None:
        experiment, _, choice = section.subject.replace("`", "").partition(" ")
        name, _, option = (each.strip() for each in choice.partition("="))
        offered = [
            (trial.experiment.name, reading.name, each)
            for trial in self.trials
            for reading in trial.experiment.readings
            for each in reading.options
            if each != trial.readings.get(reading.name, reading.default)
        ]
        if (experiment, name, option) not in offered:
            listing = "; ".join("{} {}={}".format(*each) for each in offered) or "none"
            raise BadReply(f"{section.subject!r} is no other reading. These are: {listing}.")
        self.readings.setdefault(experiment, {})[name] = option

    async def _reviewed(self, checks: Diagnosis) -> Checked:
        """Changed modules are reviewed here. Packaging tries their mutants and readings again."""
        context, files = self.context, self.tools.draft.files
        objections: dict[str, str] = {}
        for module in context.plan.modules:
            changed = any(files.get(path) != context.files.get(path) for path in module.files)
            if changed and module.requirements and context.job.settings.review_code:
                own, requirements = context.on(module), context.plan.requirements_of(module)
                objections |= await review(own, f"review-{module.name}", files, requirements)
        return Checked(diagnosis=checks, objections=objections)

    async def _prompt(self) -> Prompt:
        context, plan = self.context, self.context.plan
        experiments = [trial.experiment for trial in self.trials]
        used = {id for each in experiments for id in each.requirements}
        modules = [
            module
            for module in plan.modules
            if used & set(module.requirements) or module.import_name == plan.project.entry
        ]
        task = briefing.PROMPTS.render(
            "diagnose_task",
            symptoms=[symptoms_of(self.history, trial) for trial in self.trials],
            earlier=[each.diagnosis.note for each in self.history.attempts if each.diagnosis],
        )
        return Prompt(
            briefing.system(context, "diagnose"),
            [
                *briefing.project_parts(context, plan.modules),
                *experiment_parts(plan.model_copy(update={"experiments": experiments}), modules),
                *await briefing.source_parts(
                    context, [r for r in plan.requirements if r.id in used]
                ),
                *briefing.file_parts(
                    context.files, [p for m in modules for p in m.files], briefing.FILE
                ),
                *await authors_code_parts(context),
                Part(task),
            ],
        )
