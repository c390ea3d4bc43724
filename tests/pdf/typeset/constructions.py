"""Typesets `constructions.tex` in two families: `python -m tests.pdf.typeset.constructions`."""

from tests.pdf.typeset.build import AMS, ARTICLE, HERE, PRINTED, typeset

SOURCE = (HERE / "constructions.tex").read_text(encoding="utf-8")
CONSTRUCTIONS = {
    "constructions-modern": ARTICLE + AMS,
    "constructions-tx": r"\documentclass[12pt]{article}\usepackage{amsmath,txfonts}",
}

if __name__ == "__main__":
    for name, preamble in CONSTRUCTIONS.items():
        typeset("pdflatex", preamble + SOURCE, PRINTED / f"{name}.pdf")
