"""LaTeX's running text as Markdown."""

import re
import unicodedata
from functools import cache

from pylatexenc.latex2text import LatexNodes2Text

from paperlathe_ingest.latex import units
from paperlathe_ingest.latex.cursor import LENGTH, Cursor
from paperlathe_ingest.latex.maths import clean
from paperlathe_ingest.latex.numbering import Numbering, slot
from paperlathe_ingest.structure import tidy

PIECE = re.compile(r"\\(?P<command>[A-Za-z@]+|.)|\$\$|\n\s*\n|[^\\${}\n]+|.", re.S)
_ACCENTS = dict(
    zip(
        "`'^~=u.\"rHvdck",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328",
        strict=True,
    )
)
_DROPPED = {
    name: count
    for count, names in {
        1: "vspace hspace color pagestyle thispagestyle bibliographystyle includegraphics index "
        "cdashline Xhline rowfont SetRow SetCell Block multirowcell multirowthead cline hhline "
        "rowcolor cellcolor graphicspath captionsetup setminted fvset texttransparent transparent "
        "textcolor colorbox scalebox rotatebox raisebox parbox bibinfo bibfield hypersetup "
        "linespread pagenumbering inst orcidID IEEEauthorrefmark icmltitlerunning tikzset lstset "
        "printAffiliationsAndNotice addbibresource Description noalign theoremstyle setstretch "
        "adjustbox arrayrulecolor ccsdesc newcounter newlength setlist urlstyle enlargethispage "
        "titlerunning authorrunning email affiliation institute date foreignlanguage natexlab",
        2: "setlength addtolength resizebox multicolumn multirow rule fontsize markboth "
        "icmlaffiliation icmlcorrespondingauthor icmlsetsymbol numberwithin counterwithin "
        "lstdefinestyle lstdefinelanguage Xcline fcolorbox colorlet "
        "newtheorem newcolumntype addtocontents",
        3: "rowcolors definecolor addcontentsline specialrule crefname Crefname",
    }.items()
    for name in names.split()
}
"""Commands whose first arguments are no part of the text."""
_PLAIN = {
    **dict.fromkeys((" ", "\n", ",", ";", ":", "quad", "qquad", "newblock", "hfill", "par"), " "),
    **dict.fromkeys(("and", "And", "AND"), ", "),
    **dict.fromkeys(("-", "/", "!", "@", "today", "maketitle"), ""),
    **{char: char for char in "%&#_{}"},
    "$": "\\$",
    "LaTeX": "LaTeX",
    "TeX": "TeX",
    "newline": " ",
    "item": " ",
    "S": "§",
}
_PLAIN |= {"textpm": "±", "textminus": "−", "textless": "<", "textgreater": ">"}
_PLAIN |= {"checkmark": "✓", "Checkmark": "✓", "XSolidBrush": "✗", "onedot": "."}
_DINGBATS = {"51": "✓", "52": "✓", "55": "✗", "56": "✗"}
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”", "`": "‘", "~": " "}
_LENGTH = re.compile(
    r"\s*=?\s*[-+]?[\d.]+\s*(?:pt|in|cm|mm|em|ex|\\[a-z]+)?(?:\s*(?:plus|minus)\s*[\d.]+\s*[a-z]+)*"
)
_TAKES_LENGTH = re.compile(r"[vh]skip|kern|penalty|looseness|itemsep|parskip|parindent|tabcolsep")
_RULE_TRIM = re.compile(r"(\[[^\]]*\])?(\([lr]*\))?")
_BREAK_SPACE = re.compile(rf"\*?(\[{LENGTH}\])?")
_SIZED_BOXES = ("multirow", "multirowcell", "multirowthead", "raisebox", "rowcolor")
_BOX_OPTION = re.compile(rf"\s*\[(?:{LENGTH}|[lcrtb]{{1,2}}|\\(?:height|depth))\]")
_VERBATIM = re.compile(r"\*?(?:\{(.*?)\}|(.)(.*?)\2)")
_SPACE = re.compile(r"[ \t]*")
_PICTURE_SIZE = re.compile(r"\([\d.,\s]+\)")
LAYOUT_ARGUMENTS = {"minipage": 1, "subfigure": 1, "subtable": 1, "multicols": 1, "adjustbox": 1}
LAYOUT_ARGUMENTS |= {"tabular": 1, "tabularx": 2, "spacing": 1, "CJK": 2, "CJK*": 2}
LAYOUT_ARGUMENTS |= {"turn": 1, "rotate": 1, "varwidth": 1, "tabular*": 2, "tblr": 1}


class Prose:
    def __init__(self, numbering: Numbering) -> None:
        self._numbering = numbering
        self.footnotes: list[str] = []
        """Those met since the list was last emptied."""

    def line(self, latex: str) -> str:
        cursor, parts = Cursor(latex), []
        while found := cursor.match(PIECE):
            parts.append(self.piece(found, cursor))
        return tidy("".join(parts))

    def piece(self, found: re.Match[str], cursor: Cursor) -> str:
        if found["command"]:
            return self._command(found["command"], cursor)
        if found[0] in ("$", "$$"):
            latex = cursor.until("$")
            cursor.at += found[0] == "$$"
            return _maths(latex)
        return re.sub(r"---?|``?|''|~|[{}]", lambda m: _LIGATURES.get(m[0], ""), found[0])

    def _command(self, name: str, cursor: Cursor) -> str:
        if name in _PLAIN:
            return _PLAIN[name]
        if name in _ACCENTS:
            letter = self.line(cursor.argument()).replace("ı", "i")
            return unicodedata.normalize("NFC", letter + _ACCENTS[name]) if letter else name
        if name in _DROPPED:
            cursor.skip(_DROPPED[name])
            while name in _SIZED_BOXES and cursor.match(_BOX_OPTION):
                pass
            return ""
        if re.fullmatch(units.COMMANDS, f"\\{name}"):
            return self.line(units.quantity(name, cursor, maths=False) or "")
        if _TAKES_LENGTH.fullmatch(name):
            cursor.match(_LENGTH)
            return " "
        if re.fullmatch(r"(?:[a-z]*[cC]ite[a-zA-Z]*)", name):
            return self._citation(name, cursor)
        special = self._reference(name, cursor)
        if special is None:
            special = self._with_arguments(name, cursor)
        if special is not None:
            return special
        if _symbol(name).isalpha():
            cursor.match(_SPACE)
        return _symbol(name)

    def _citation(self, name: str, cursor: Cursor) -> str:
        cursor.star()
        notes = [self.line(note) for note in (cursor.optional(), cursor.optional()) if note]
        cited = self._numbering.cite(cursor.argument())
        return "" if name == "nocite" else f"[{', '.join([cited, *notes])}]"

    def _reference(self, name: str, cursor: Cursor) -> str | None:
        if name == "label":
            self._numbering.label(cursor.argument())
            return ""
        if name in ("setcounter", "addtocounter"):
            counter, value = cursor.argument(), cursor.argument().strip()
            if re.fullmatch(r"-?\d{1,6}", value):
                base = self._numbering.counts[counter] if name == "addtocounter" else 0
                self._numbering.counts[counter] = base + int(value)
            return ""
        if name not in ("ref", "eqref", "cref", "Cref", "autoref", "pageref", "subref", "vref"):
            return None
        cursor.star()
        number = slot("named" if name in ("cref", "Cref", "autoref") else "ref", cursor.argument())
        return f"({number})" if name == "eqref" else number

    def _with_arguments(self, name: str, cursor: Cursor) -> str | None:
        match name:
            case "(" | "[":
                return _maths(cursor.until("\\)" if name == "(" else "\\]"))
            case "ensuremath":
                return _maths(cursor.argument())
            case "textsuperscript" | "textsubscript":
                mark = "^" if name == "textsuperscript" else "_"
                return _maths(f"{mark}{{{self.line(cursor.argument()).replace('$', '')}}}")
            case "footnote" | "footnotetext" | "thanks":
                cursor.optional()
                self.footnotes.append(self.line(cursor.argument()))
            case "url" | "doi" | "href" | "path":
                url = re.sub(r"\\([_#%&~])", r"\1", cursor.argument())
                return f"{self.line(cursor.argument())} ({url})" if name == "href" else url
            case "verb" | "lstinline":
                found = cursor.match(_VERBATIM)
                return f"`{found[1] or found[3]}`" if found else ""
            case "texorpdfstring" | "icmlauthor":
                text = self.line(cursor.argument())
                cursor.argument()
                return f"{text}, " if name == "icmlauthor" else text
            case "begin" | "end":
                environment = cursor.argument()
                cursor.skip(LAYOUT_ARGUMENTS.get(environment, 0) if name == "begin" else 0)
                if name == "begin" and environment == "tablenotes":
                    cursor.optional()
                return " "
            case "diagbox" | "backslashbox" | "slashbox":
                cursor.optional()
                return f"{self.line(cursor.argument())} / {self.line(cursor.argument())}"
            case "tnote" | "tablenotemark" | "TblrNote":
                return _maths(f"^{{{self.line(cursor.argument()).replace('$', '')}}}")
            case "makebox" | "framebox":
                cursor.match(_PICTURE_SIZE)
                cursor.optional()
                cursor.optional()
            case "ding":
                return _DINGBATS.get(cursor.argument(), "•")
            case "cmidrule":
                cursor.match(_RULE_TRIM)
                cursor.argument()
            case (
                "toprule"
                | "midrule"
                | "bottomrule"
                | "addlinespace"
                | "makecell"
                | "shortstack"
                | "footnotemark"
                | "hyperref"
                | "subfloat"
                | "thead"
                | "rothead"
                | "rotcell"
                | "bigstrut"
            ):
                cursor.optional()
            case "\\":
                cursor.match(_BREAK_SPACE)
                return " "
            case _:
                return None
        return ""


def _maths(latex: str) -> str:
    latex = clean(latex)
    return f"${latex}$" if latex else ""


@cache
def _symbol(name: str) -> str:
    """The character that a command stands for. One that only styles its argument gives none."""
    try:
        text = str(_converter().latex_to_text(f"\\{name}{{}}{{}}"))
    except (ValueError, TypeError, KeyError, IndexError, AttributeError):
        return ""
    return text if len(text) <= 3 and text.strip() and text != "/" else ""


@cache
def _converter() -> LatexNodes2Text:
    return LatexNodes2Text()
