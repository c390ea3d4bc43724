"""Typesets the tests' PDFs again: `python -m tests.pdf.typeset.build [NAME...]`.

It needs TeX Live (with the publishers, science, luatex, plain-generic and extra fonts
collections), Ghostscript, LibreOffice with Math, and a Chinese font.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.pdf.typeset import formulas, office

HERE = Path(__file__).parent
PRINTED = HERE.parent / "printed"
AMS = r"\usepackage{amsmath,amssymb}"
URL = r"\usepackage[hidelinks]{hyperref}"
ARTICLE = r"\documentclass{article}"
TITLE = r"\title{\paperTitle}\author{Ada Example}"
ABSTRACT = r"\begin{abstract}\paperAbstract\end{abstract}"
FRONT = rf"\newcommand{{\front}}{{{TITLE}\date{{}}\maketitle{ABSTRACT}}}"
FRONT_FIRST = rf"\newcommand{{\front}}{{{TITLE}{ABSTRACT}\maketitle}}"
UNICODE = r"\usepackage{amsmath,unicode-math}"

# The name, then the engine and the preamble.
FONTS = {
    "modern": ("pdflatex", ARTICLE + AMS),
    "ghostscript": ("latex", r"\documentclass[12pt]{article}\usepackage{lmodern}" + AMS),
    "times": ("pdflatex", ARTICLE + AMS + r"\usepackage{mathptmx}"),
    "newtx": ("pdflatex", ARTICLE + r"\usepackage{amsmath,newtxtext,newtxmath}"),
    "palatino": ("pdflatex", r"\documentclass[11pt]{article}\usepackage{mathpazo}" + AMS),
    "libertine": ("pdflatex", r"\documentclass[acmsmall,nonacm]{acmart}\title{Formulas}"),
    "opentype": ("lualatex", ARTICLE + UNICODE),
}
CLASSES = {
    "acm": ("pdflatex", r"\documentclass[sigconf]{acmart}" + FRONT_FIRST),
    "lncs": (
        "pdflatex",
        r"\documentclass[runningheads]{llncs}\institute{Example Institute}" + AMS + URL + FRONT,
    ),
    "ieee": ("latex", r"\documentclass[conference]{IEEEtran}" + AMS + URL + FRONT),
    "review": (
        "pdflatex",
        r"\documentclass[11pt,twocolumn,a4paper]{article}\usepackage[margin=2.5cm]{geometry}"
        r"\usepackage{times,microtype}\usepackage[switch]{lineno}\linenumbers"
        r"\setlength{\columnsep}{0.6cm}" + AMS + URL + FRONT,
    ),
    "ams": ("pdflatex", r"\documentclass{amsart}" + URL + FRONT_FIRST),
    "elsevier": ("pdflatex", r"\documentclass[review]{elsarticle}" + AMS + URL + FRONT_FIRST),
    "report": (
        "lualatex",
        r"\documentclass[12pt]{report}\pagestyle{headings}\let\subsection\section"
        r"\let\section\chapter" + UNICODE + URL + FRONT,
    ),
}


def seed_of(font):
    return list(FONTS).index(font)


def typeset(engine, source, target, passes=1):
    environment = os.environ | {"SOURCE_DATE_EPOCH": "0", "FORCE_SOURCE_DATE": "1"}
    commands = [[engine, "-interaction=batchmode", "-halt-on-error", "main.tex"]] * passes
    if engine == "latex":
        commands += [["dvips", "-q", "main.dvi"], ["ps2pdf", "main.ps"]]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tex").write_text(source, encoding="utf-8")
        for command in commands:
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
            if done.returncode:
                sys.exit(Path(folder, "main.log").read_text(errors="replace")[-1500:])
        shutil.copy(Path(folder, "main.pdf"), target)


def main(names):
    PRINTED.mkdir(exist_ok=True)
    for name in names or [*FONTS, *CLASSES, "chinese", "tables", "oddities"]:
        if name == "chinese":
            office.print_to(PRINTED / "chinese.pdf")
        elif name == "oddities":
            source = (HERE / "oddities.tex").read_text(encoding="utf-8")
            typeset("pdflatex", source, PRINTED / "oddities.pdf")
        elif name == "tables":
            source = (HERE / "tables.tex").read_text(encoding="utf-8")
            typeset("pdflatex", source, PRINTED / "tables.pdf", passes=3)
        elif name in FONTS:
            engine, preamble = FONTS[name]
            source = formulas.document(preamble, seed_of(name))
            typeset(engine, source, PRINTED / f"formulas-{name}.pdf")
        else:
            engine, preamble = CLASSES[name]
            source = preamble + (HERE / "body.tex").read_text(encoding="utf-8")
            typeset(engine, source, PRINTED / f"paper-{name}.pdf", passes=2)


if __name__ == "__main__":
    main(sys.argv[1:])
