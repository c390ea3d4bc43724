"""What a module's writers must know of the plan's experiments and resources."""

from collections.abc import Sequence

from paperlathe.model import Part
from paperlathe.plan import CodePlan, Module
from paperlathe.reproduction.briefing import runkit_contract
from paperlathe_coder.checks.quick_run import SECONDS
from paperlathe_coder.prompting.briefing import PROMPTS


def experiment_parts(plan: CodePlan, modules: Sequence[Module]) -> list[Part]:
    if not plan.experiments:
        return []
    runkit, texts = runkit_contract(plan.project.package), []
    has_entry = any(module.import_name == plan.project.entry for module in modules)
    if has_entry:
        texts.append(
            PROMPTS.render(
                "experiments",
                runkit=runkit,
                seconds=SECONDS,
                experiments=plan.experiments,
                claims=plan.claims,
            )
        )
    elif any("runkit" in module.contract for module in modules):
        texts.append(runkit)
    loads = any(each.kind == "data" for each in plan.requirements_of(*modules))
    named = [each for each in plan.resources if any(each.name in m.contract for m in modules)]
    if resources := plan.resources if has_entry or loads else named:
        texts.append(PROMPTS.render("resources", resources=resources))
    return list(map(Part, texts))
