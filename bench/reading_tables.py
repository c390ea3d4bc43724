"""Typesets random results tables and counts the numbers that are read in place.

python -m bench.reading_tables --seed 1000
"""

import argparse
import random
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from paperlathe_ingest.pdf import read_pdf
from tests.pdf.typeset.build import typeset

SETUPS = [
    r"\documentclass{article}\usepackage[margin=2cm]{geometry}",
    r"\documentclass[11pt]{article}\usepackage[margin=1.5cm]{geometry}\usepackage{mathptmx}",
    r"\documentclass[twocolumn]{article}\usepackage[margin=2cm]{geometry}\usepackage{mathpazo}",
]
PROSE = "The orchard was picked on every dry day, and each basket was weighed at once. " * 5
GROUPS = ["Apples", "Late pears", "Figs", "Quinces", "Red plums"]
LEAVES = ["Mass", "Sugar", "Acid", "Size", "Loss", "Cost", "Hue", "Age", "Salt", "Oil", "Skin"]
SEASONS = ["Winter", "Spring", "Summer", "Fall"]
METHODS = ["None", "Light cut", "Hard", "Tips only", "Ours"]
FORMS = ["{}", r"${} \pm 0.4$", r"${}_{{\pm 1.2}}$", "{} (0.3)", "${}^{{+1.2}}_{{-0.9}}$"]

Truth = dict[float, tuple[list[str], list[str]]]
"""For each number, its heads and its labels."""


def random_table(chance: random.Random) -> tuple[str, Truth]:
    ruling, form = chance.choice(["booktabs", "booktabs", "boxed", "bare"]), chance.choice(FORMS)
    sizes = [chance.randint(2, 4 if form == "{}" else 3) for _ in range(chance.randint(1, 2))]
    groups, leaves = chance.sample(GROUPS, len(sizes)), chance.sample(LEAVES, 8)
    repeated = chance.random() < 0.5
    paths = [
        [group, leaves[at if repeated else at + 4 * number]]
        for number, (group, size) in enumerate(zip(groups, sizes, strict=True))
        for at in range(size)
    ]
    paths += [["Mean"]] * chance.randint(0, 1)
    rule = {"booktabs": r"\midrule ", "boxed": r"\hline ", "bare": ""}[ruling]
    bar, align = "|" * (ruling == "boxed"), chance.choice("cccrl")
    top = [rf"\multicolumn{{{n}}}{{c{bar}}}{{{g}}}" for g, n in zip(groups, sizes, strict=True)]
    starts = [3, 3 + sizes[0]]
    under = r"\cline" if ruling == "boxed" else r"\cmidrule(lr)"
    short = "".join(f"{under}{{{a}-{a + n - 1}}}" for a, n in zip(starts, sizes, strict=False))
    lines = [
        f"{rule} & & {' & '.join(top)} {'&' * (len(paths) - sum(sizes))} \\\\",
        short * chance.randint(0, 1),
        f"Season & Cut & {' & '.join(path[-1] for path in paths)} \\\\",
    ]
    body, truth = _random_body(chance, paths, form, rule)
    spacing = rf"\setlength{{\tabcolsep}}{{{chance.choice([2, 3, 6, 6])}pt}}"
    spacing += rf"\renewcommand{{\arraystretch}}{{{chance.choice([0.9, 1, 1, 1.2, 1.5])}}}"
    columns = bar + bar.join(["l", "l", *align * len(paths)]) + bar
    tabular = "\n".join([rf"\begin{{tabular}}{{{columns}}}", *lines, *body, rule, r"\end{tabular}"])
    size = chance.choice([r"\small", r"\footnotesize", r"\scriptsize"])
    return f"{size}{spacing}{tabular}", truth


def _random_body(
    chance: random.Random, paths: Sequence[list[str]], form: str, rule: str
) -> tuple[list[str], Truth]:
    style = chance.choice(["centred", "centred", "rotated", "first"])
    values = iter(chance.sample(range(100, 999), 200))
    between = rule * (chance.random() < 0.8)
    lines: list[str] = []
    truth: Truth = {}
    for season in chance.sample(SEASONS, chance.randint(2, 3)):
        methods = METHODS[: chance.randint(4 if style == "rotated" else 2, 5)]
        text = rf"\rotatebox{{90}}{{{season}}}" if style == "rotated" else season
        label = text if style == "first" else rf"\multirow{{{len(methods)}}}{{*}}{{{text}}}"
        lines.append(between if lines else rule)
        for method in methods:
            row = {next(values) / 10: (path, [season, method]) for path in paths}
            cells = " & ".join(form.format(value) for value in row)
            lines.append(f"{label * (method == methods[0])} & {method} & {cells} \\\\")
            truth |= row
    return lines, truth


def _key(names: Sequence[str]) -> str:
    return re.sub(r"\W", "", "".join(names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tables", type=int, default=20, help="in each of three set-ups")
    args = parser.parse_args()
    chance = random.Random(args.seed)
    right = total = flawed = doubted = doubted_right = 0
    for setup in SETUPS:
        tables = [random_table(chance) for _ in range(args.tables)]
        captions = [
            rf"\caption{{{', '.join(chance.sample(LEAVES, 3))} at picking.}}" for _ in tables
        ]
        above = chance.random() < 0.5
        floats = (
            rf"{PROSE}\begin{{table*}}[tp]\centering{caption * above}{{{source}}}"
            rf"{caption * (not above)}\end{{table*}}"
            for (source, _), caption in zip(tables, captions, strict=True)
        )
        preamble = r"\usepackage{booktabs,multirow,graphicx}\extrafloats{100}\begin{document}"
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "tables.pdf")
            typeset("pdflatex", setup + preamble + "\n\n".join(floats) + r"\end{document}", path)
            blocks = {block.label: block for block in read_pdf(path, max_pages=500).blocks}
        for number, (source, truth) in enumerate(tables, 1):
            block = blocks.get(f"Table {number}")
            cells = block.find_cells() if block else []
            found = {(cell.value, _key(cell.heads), _key(cell.labels)) for cell in cells}
            hits = sum(
                (v, _key(heads), _key(labels)) in found for v, (heads, labels) in truth.items()
            )
            right, total = right + hits, total + len(truth)
            doubtful = not block or block.doubtful
            if hits < len(truth):
                flawed, doubted = flawed + 1, doubted + doubtful
                print(f"{source}\nwas read as\n{block.text if block else 'nothing'}\n")
            else:
                doubted_right += doubtful
    print(f"{right} of {total} numbers are in place.")
    print(f"{flawed} tables have a fault, and {doubted} of those are doubtful.")
    print(f"{doubted_right} of the other {len(SETUPS) * args.tables - flawed} are doubtful.")


if __name__ == "__main__":
    main()
