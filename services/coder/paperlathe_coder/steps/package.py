"""Takes the final measurements, and hands over the repository and its report."""

from paperlathe.changes import PATCH
from paperlathe.changing.patches import patch_of
from paperlathe.events import Outputs, StepDone
from paperlathe.formats import digest_of
from paperlathe.plan import CodePlan
from paperlathe.rendering.findings import crops_wanted
from paperlathe.report import Report
from paperlathe.reproduction.repository import PLAN, plan_file
from paperlathe.reproduction.runs import Diagnosed
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import DIAGNOSE, INTEGRATE, PACKAGE, kind_of
from paperlathe.user_repository import is_taken
from paperlathe_coder.changing.handover import changed_repository, extended_codebase
from paperlathe_coder.checks.diagnose import fingerprint, tests_of
from paperlathe_coder.checks.objections import standing_objections, with_objections
from paperlathe_coder.checks.review import still_held
from paperlathe_coder.context import StepContext, contract_of
from paperlathe_coder.evidence import Files, Harness, Observed, Trials
from paperlathe_coder.python.scaffold import complete, runnable
from paperlathe_coder.python.scaffold.experiments import experiment_files
from paperlathe_coder.repair.draft import Draft
from paperlathe_coder.repair.loop import Repair
from paperlathe_coder.reporting import render_html, render_markdown
from paperlathe_coder.reporting.assembly import make_report
from paperlathe_coder.reporting.claims import results_of
from paperlathe_coder.reporting.findings import finding_files, with_findings
from paperlathe_coder.reporting.markdown import readme_results
from paperlathe_coder.reporting.publication import publication_of, readme_warnings
from paperlathe_coder.results import Checked
from paperlathe_coder.second_reading.comparison import path_of
from paperlathe_coder.second_reading.kept import files_to_keep, readings_in
from paperlathe_coder.second_reading.ruling import compare_again
from paperlathe_coder.steps.audit import judged, mutate
from paperlathe_coder.steps.check import begin, result_of


@handles(PACKAGE)
async def package(context: StepContext) -> StepDone:
    job = context.job
    results = {
        step: await job.load(Checked, blob)
        for step, blob in context.inputs.results.items()
        if (kind := kind_of(step)) and kind.result == "checked"
    }
    results |= await _checks_of_diagnoses(context)
    repair = _assembled(context, results) or await begin(context, like=INTEGRATE.name)
    was_clean = INTEGRATE.name in results and results[INTEGRATE.name].diagnosis.clean
    if was_clean and not await context.keeps_code():
        # Each audit saw one module, so its repair may have broken another.
        await repair.run("repair")
    results[PACKAGE.name] = result_of(repair)
    files = repair.best.files
    objections = standing_objections(context.plan, files)
    for checked in results.values():
        objections |= await still_held(context, checked, files)
    observed = await _observe(context, repair, results)
    readings = {r: reading for each in results.values() for r, reading in each.readings.items()}
    readings = await compare_again(
        context, files, readings_in(files, context.plan.requirements) | readings
    )
    traced = judged(context, repair, observed, objections, readings)
    measured = await results_of(context, files, traced, repair.diagnosis.quick)
    report = await make_report(context, repair, results, traced, measured)
    report = await with_findings(context, report)
    blobs = repair.diagnosis.outputs | measured.plots
    made = {path: await job.get(blob) for path, blob in blobs.items()}
    if context.start and context.plan.project.host:
        before, run = await context.baseline(), repair.diagnosis.run
        handed = extended_codebase(context.start, context.plan, files, report, before, run)
    else:
        overruled = {path_of(id) for id, each in readings.items() if each.is_overruled}
        files = {path: data for path, data in files.items() if path not in overruled}
        kept = {**with_objections(context.plan, files, objections), **made}
        handed = await _repository(context, report, kept | files_to_keep(readings))
    repository, report = handed
    outputs = await _outputs(context, report, repository)
    result = Outputs(
        outcome=report.outcome,
        error=report.error,
        files={path: await job.put(data) for path, data in sorted(outputs.items())},
    )
    return await context.done(f"{len(outputs)} files", None, result)


async def _checks_of_diagnoses(context: StepContext) -> dict[str, Checked]:
    """How the code that each diagnosis mended was checked and reviewed."""
    job, results = context.job, context.inputs.results
    diagnoses = {
        s: await job.load(Diagnosed, results[s]) for s in results if kind_of(s) is DIAGNOSE
    }
    return {
        s: await job.load(Checked, each.checked) for s, each in diagnoses.items() if each.checked
    }


def _standing_audits(files: Files, results: dict[str, Checked]) -> list[Checked]:
    """Those whose code and tests are still the ones that they ran."""
    digests = {path: digest_of(data) for path, data in files.items()}
    return [r for r in results.values() if r.measured and r.measured.items() <= digests.items()]


def _assembled(context: StepContext, results: dict[str, Checked]) -> Repair | None:
    """If audits only added tests to what `integrate` checked, nothing has to run again."""
    files, modules, whole = context.files, context.plan.modules, results.get(INTEGRATE.name)
    if not (whole and whole.diagnosis.run) or whole.diagnosis.unchecked:
        return None
    run, added = whole.diagnosis.run, {each.sharper_path for each in modules} & files.keys()
    before = {path: data for path, data in files.items() if path not in added}
    if whole.diagnosis.fingerprint != fingerprint(before, modules):
        return None
    for audited in _standing_audits(files, results):
        if audited.diagnosis.clean and audited.diagnosis.run:
            run = run.with_tests_of(audited.diagnosis.run, added, tests_of(modules, files))
    if not added <= {test.path for test in run.results}:
        return None
    update = {"run": run, "fingerprint": fingerprint(files, modules)}
    return Repair(context, Draft(files), whole.diagnosis.model_copy(update=update))


async def _observe(context: StepContext, repair: Repair, results: dict[str, Checked]) -> Observed:
    """Only the mutants and tests that no audit has tried are run, and then the traced quick run."""
    order = context.start.order if context.start else None
    inherited = (
        {blob: await context.job.load(Checked, blob) for blob in order.audits} if order else {}
    )
    results, earlier = inherited | results, Trials()
    for audited in _standing_audits(repair.best.files, results):
        earlier |= audited.trials
    every = {id: own for audited in results.values() for id, own in audited.trials.items()}
    trials, runtime = await mutate(context, repair, earlier, every), await context.runtime()
    if runtime is None:
        return Observed({}, {})
    repository = runnable(context.inputs, repair.best.files)
    observed = await Harness(*runtime).observe(repository, context.plan.requirements, trials)
    if observed.failure and repair.diagnosis.quick and repair.diagnosis.quick.passed:
        await context.job.warn(
            "The quick run passes by itself but fails when it is traced, so no requirement can be "
            f"verified. {observed.failure}"
        )
    return observed


async def _repository(
    context: StepContext, report: Report, files: Files
) -> tuple[dict[str, bytes], Report]:
    """With all that it takes to publish it, and the report with what that showed."""
    publication, plan = await publication_of(context, files), context.plan
    warnings = [*report.warnings, *readme_warnings(publication.tried)]
    report = report.model_copy(update={"warnings": warnings})
    modules = [m.model_copy(update={"contract": contract_of(m, files)}) for m in plan.modules]
    plan = plan.model_copy(update={"modules": modules})
    files = {p: data for p, data in files.items() if p not in {m.contract_path for m in modules}}
    results, claims, resources = readme_results(report), report.claims, report.resources

    def around(plan: CodePlan, files: Files | None = None) -> dict[str, bytes]:
        inputs = context.inputs.model_copy(update={"plan": plan})
        made = complete(inputs, files or {}, publication, results, claims)
        return made | experiment_files(plan, resources)

    if context.start:
        repository, report = changed_repository(context.start, plan, files, report, around)
    else:
        repository = around(plan, files)
        repository |= await context.given_files("requirements.txt", "CITATION.cff", "LICENSE")
    texts = {each.id: each.text for each in report.requirements}
    requirements = [each.model_copy(update={"text": texts[each.id]}) for each in plan.requirements]
    modules = [module.model_copy(update={"edit": ""}) for module in modules]
    settled = plan.model_copy(update={"modules": modules, "requirements": requirements})
    repository[PLAN] = plan_file(settled)
    repository["REPORT.md"] = render_markdown(report).encode()
    return repository, report


async def _outputs(context: StepContext, report: Report, repository: Files) -> Files:
    document, plan = await context.whole_document(), context.plan
    cited = {each for requirement in plan.requirements for each in requirement.source.blocks}
    digests = [block.crop for block in document.blocks if block.id in cited and block.crop]
    digests += crops_wanted(document, report.findings)
    crops = {digest: await context.job.get(digest) for digest in digests}
    outputs = {
        **{f"repo/{path}": data for path, data in repository.items()},
        **await finding_files(context.job, report),
        "report.json": report.model_dump_json(indent=1).encode(),
        "report.html": render_html(report, repository, document, crops).encode(),
    }
    if context.start:
        # Hidden files were not handed in, so nothing is known of the user's own.
        visible = {path: data for path, data in repository.items() if is_taken(path)}
        outputs[PATCH] = patch_of(context.start.given, visible)
    if plan.project.host:
        outputs["report.md"] = render_markdown(report).encode()
    return outputs
