"""How many requirements with a planted fault a job's whole audit still calls `verified`.

    python -m bench.planted PAPER PLANTED R3 R7 ... --model openai/NAME --api-base URL

PLANTED is a copy of a finished job's `--out` folder, with faults in `repo/src` and tests that pass
over them. Its `report.json` must still be the sound repository's. The ids name the requirements
that have a fault. Unlike `paperlathe audit`, this has the model review the code, read the paper
again and write sharper tests. Nothing is repaired, so every fault is still there at the end.
With --repair the job mends what it finds, and the code in --out shows which faults are left.
"""

import argparse
import asyncio
import tempfile
from pathlib import Path

from bench.misreadings import Repository, audited, outputs_in
from paperlathe.errors import InputError
from paperlathe.report import Report
from paperlathe.settings import Settings


def show(before: Report, after: Report, faulty: set[str], affected: set[str]) -> None:
    ends = {each.id: each for each in after.requirements}
    for each in after.requirements:
        if each.id in faulty:
            print(f"{each.id} ends {each.status}. {each.reason}")
    missed = [id for id in faulty if ends[id].status == "verified"]
    print(f"Given a fault, and verified: {len(missed)} of {len(faulty)}.")
    untouched = [
        each.id
        for each in before.requirements
        if each.kind in ("equation", "algorithm") and each.status == "verified"
        if each.id not in faulty | affected
    ]
    kept = [id for id in untouched if ends[id].status == "verified"]
    print(f"Untouched equations and algorithms still verified: {len(kept)} of {len(untouched)}.")


async def main(args: argparse.Namespace, home: str) -> None:
    outputs = outputs_in(args.planted)
    planted, before = Repository.of(outputs), Report.model_validate_json(outputs["report.json"])
    if unknown := set(args.faulty) - {each.id for each in before.requirements}:
        raise InputError(f"The report has no requirement {', '.join(sorted(unknown))}.")
    settings = Settings(home=home, model=args.model, api_base=args.api_base, compute=0)
    if not args.repair:
        settings = settings.model_copy(update={"repair_rounds": 0})
    names = {module.name for module in planted.plan.modules}
    result = await audited(settings, args.paper.read_bytes(), planted, names)
    for path, data in result.files.items() if args.out else ():
        (args.out / path).parent.mkdir(parents=True, exist_ok=True)
        (args.out / path).write_bytes(data)
    show(before, result.report, set(args.faulty), set(args.affected))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paper", type=Path)
    parser.add_argument("planted", type=Path)
    parser.add_argument("faulty", nargs="+")
    parser.add_argument("--affected", nargs="*", default=[], help="others that a fault reaches")
    parser.add_argument("--model")
    parser.add_argument("--api-base")
    parser.add_argument("--repair", action="store_true", help="let the job mend what it finds")
    parser.add_argument("--out", type=Path, help="where the job's report and repository go")
    with tempfile.TemporaryDirectory() as folder:
        try:
            asyncio.run(main(parser.parse_args(), folder))
        except InputError as error:
            raise SystemExit(str(error)) from None
