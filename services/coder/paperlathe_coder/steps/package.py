"""Takes the final measurements, and hands over the repository and its report."""

from paperlathe.events import Outputs, StepDone
from paperlathe.report import Report
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import AUDIT, INTEGRATE, PACKAGE, kind_of
from paperlathe_coder.checks.diagnose import fingerprint
from paperlathe_coder.context import StepContext, contract_of
from paperlathe_coder.evidence import Files, locate
from paperlathe_coder.python.scaffold import complete
from paperlathe_coder.python.scaffold.publishing import Publication
from paperlathe_coder.repair.loop import Repair
from paperlathe_coder.reporting import render_html, render_markdown
from paperlathe_coder.reporting.assembly import make_report
from paperlathe_coder.reporting.publication import publication_of, readme_warnings
from paperlathe_coder.results import Checked
from paperlathe_coder.second_reading.kept import files_to_keep
from paperlathe_coder.second_reading.ruling import compare_again
from paperlathe_coder.steps.audit import Mutants, judged, mutate
from paperlathe_coder.steps.check import begin, result_of


@handles(PACKAGE)
async def package(context: StepContext) -> StepDone:
    job = context.job
    results = {
        step: await job.load(Checked, blob)
        for step, blob in context.inputs.results.items()
        if (kind := kind_of(step)) and kind.result == "checked"
    }
    repair = await begin(context, like=INTEGRATE.name)
    if INTEGRATE.name in results and results[INTEGRATE.name].diagnosis.clean:
        # Each audit saw one module, so its repair may have broken another.
        await repair.run("repair")
    results[PACKAGE.name] = result_of(repair)
    files = repair.best.files
    objections = {r: why for each in results.values() for r, why in each.objections.items()}
    mutants = await _mutants(context, repair, results)
    readings = {r: reading for each in results.values() for r, reading in each.readings.items()}
    readings = await compare_again(context, files, readings)
    traced = judged(context, repair, mutants, objections, readings)
    report = await make_report(context, repair, results, traced)
    made = {path: await job.get(blob) for path, blob in repair.diagnosis.outputs.items()}
    publication = await publication_of(context, files)
    warnings = [*report.warnings, *readme_warnings(publication.tried)]
    report = report.model_copy(update={"warnings": warnings})
    kept = {**files, **made, **files_to_keep(readings)}
    outputs = await _outputs(context, report, kept, publication)
    result = Outputs(
        outcome=report.outcome,
        error=report.error,
        files={path: await job.put(data) for path, data in sorted(outputs.items())},
    )
    return await context.done(f"{len(outputs)} files", None, result)


async def _mutants(context: StepContext, repair: Repair, results: dict[str, Checked]) -> Mutants:
    """An audit's mutants count only if the code and tests are still the ones that it broke."""
    files, located = repair.best.files, locate(repair.best.files)
    kept: Mutants = {}
    for module in context.plan.modules:
        audited = results.get(AUDIT.step_id(module.name))
        now = fingerprint(files, context.plan.closure(module.name))
        if audited and audited.mutants and audited.diagnosis.fingerprint == now:
            kept |= {
                requirement: mutants
                for requirement, mutants in audited.mutants.items()
                if all(place.path in module.files for place in located.get(requirement, []))
            }
    stale = [
        each for each in context.plan.requirements if each.id not in kept and each.id in located
    ]
    return kept | await mutate(context, repair, stale)


async def _outputs(
    context: StepContext, report: Report, files: Files, publication: Publication
) -> Files:
    document, plan = await context.document(), context.plan
    modules = [m.model_copy(update={"contract": contract_of(m, files)}) for m in plan.modules]
    amended = plan.model_copy(update={"modules": modules})
    repository = complete(context.inputs, files, publication)
    repository["paperlathe-plan.json"] = f"{amended.model_dump_json(indent=1)}\n".encode()
    repository["REPORT.md"] = render_markdown(report).encode()
    cited = {each for requirement in plan.requirements for each in requirement.source.blocks}
    digests = [block.crop for block in document.blocks if block.id in cited and block.crop]
    crops = {digest: await context.job.get(digest) for digest in digests}
    return {
        **{f"repo/{path}": data for path, data in repository.items()},
        "report.json": report.model_dump_json(indent=1).encode(),
        "report.html": render_html(report, repository, document, crops).encode(),
    }
