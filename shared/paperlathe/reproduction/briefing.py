"""What the planner's and the coder's prompts both say of how experiments are run."""

from paperlathe.model import Templates

PROMPTS = Templates("paperlathe.reproduction")


def runkit_contract(package: str) -> str:
    return PROMPTS.render("runkit", package=package)
