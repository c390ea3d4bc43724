"""Replacing the author's macros, conditionals and `\\input`s by what they stand for."""

import re
from dataclasses import dataclass, field

from paperlathe.errors import InputError
from paperlathe_ingest.latex.code import declared_listings
from paperlathe_ingest.latex.files import Files
from paperlathe_ingest.latex.tokens import Stream, tokenize, untokenize

_SPARE_TOKENS = 1_000_000
_GROWTH = 10
_DEFINERS = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand|[gex]?def|let"
    r"|(?:re)?newenvironment|DeclareMathOperator|DeclarePairedDelimiter|DeclareSIUnit"
    r"|(?:New|Renew|Provide|Declare)DocumentCommand)"
)
# Authors restyle these with TeX's internals; their meaning is what matters here.
_FIXED = re.compile(
    r"\\(?:(?:sub)*(?:section|paragraph)|chapter|(?:icml)?title|author|maketitle|caption|label"
    r"|(?:eq|c|C|auto)?ref|cite[a-z]*|footnote|thanks|item|bibitem|begin|end|par|url|href|[aA]nd"
    r"|AND|appendix|bibliography|newblock|input|doi|bibinfo|bibfield|left|right|\W"
    r"|(?:end)?@(?:abstract|thebibliography|algorithm|algorithmic|table|figure|equation|itemize"
    r"|enumerate|proof))"
)
_STOCK_PACKAGES = re.compile(r"algo.*|algpseudo.*|natbib|fancyhdr|hyperref|url|ams.*|eso-pic")
_CONDITIONAL = re.compile(r"\\if(?!f$|thenelse$|toggle$|bool$)[A-Za-z@]*")


@dataclass
class _Macro:
    body: list[str]
    parameters: list[str] = field(default_factory=list)
    """For each: `[` if it is optional, `*` for a star, the token that ends it, or nothing."""
    default: list[str] = field(default_factory=list)
    opener: str = ""
    """A token that must come before the first parameter."""


class Expander:
    def __init__(self, files: Files, warnings: list[str]) -> None:
        self._files, self._warnings = files, warnings
        self._macros: dict[str, _Macro] = {}
        self._flags = {"\\iftrue": True, "\\iffalse": False, "\\ifpdf": True}
        self._loaded: set[str] = set()
        self._listings: set[str] = set()
        self._folders: list[str] = []
        self._allowance = _SPARE_TOKENS

    def expand(self, path: str) -> str:
        stream = Stream(self._load(path))
        out: list[str] = []
        while token := stream.take():
            if token[0] != "\\" or not self._command(token, stream, out):
                out.append(token)
        return untokenize(out)

    def _load(self, path: str) -> list[str]:
        text = self._files.text(path)
        self._listings |= declared_listings(text)
        for name in self._listings:
            text = re.sub(rf"(\\(?:begin|end))\{{{name}\*?\}}", r"\1{lstlisting}", text)
        tokens = tokenize(text)
        if path not in self._loaded:
            self._loaded.add(path)
            self._allowance += _GROWTH * len(tokens)
        return tokens[: tokens.index("\\endinput")] if "\\endinput" in tokens else tokens

    def _push(self, stream: Stream, tokens: list[str], origin: str) -> None:
        self._spend(len(tokens) + 1, origin)
        stream.push(tokens)

    def _spend(self, tokens: int, origin: str) -> None:
        self._allowance -= tokens
        if self._allowance < 0:
            raise InputError(f"{origin} expands without end. Correct it, or give the PDF instead.")

    def _command(self, token: str, stream: Stream, out: list[str]) -> bool:
        if token in self._macros:
            self._call(token, stream)
        elif _DEFINERS.fullmatch(token):
            self._define(token, stream)
        elif token in ("\\begin", "\\end"):
            name = stream.word()
            own = ("\\end@" if token == "\\end" else "\\@") + name
            if own in self._macros:
                self._call(own, stream)
            else:
                out.append(f"{token}{{{name}}}")
        elif token in ("\\input", "\\include", "\\subfile", "\\import", "\\subimport"):
            self._input(token, stream)
        elif token in ("\\lstinputlisting", "\\inputminted", "\\verbatiminput", "\\VerbatimInput"):
            out.append(self._input_code(token, stream))
        elif token in ("\\usepackage", "\\RequirePackage"):
            stream.optional()
            for name in stream.word().split(","):
                self._package(name.strip())
        elif token == "\\newif":
            self._flags[stream.word()] = False
        elif (
            flag := re.fullmatch(r"\\(\w+)(true|false)", token)
        ) and f"\\if{flag[1]}" in self._flags:
            self._flags[f"\\if{flag[1]}"] = flag[2] == "true"
        elif _CONDITIONAL.fullmatch(token):
            self._push(stream, self._branch(token, stream), token)
        elif token.startswith("\\@@"):
            out.append("\\" + token[3:])
        else:
            return token in ("\\xspace", "\\protect", "\\expandafter", "\\relax")
        return True

    def _call(self, name: str, stream: Stream) -> None:
        macro, values = self._macros[name], {}
        if macro.opener:
            stream.accept(macro.opener)
        for number, form in enumerate(macro.parameters, 1):
            if form == "[":
                given = stream.optional()
                values[f"#{number}"] = macro.default if given is None else given
            elif form == "*":
                values[f"#{number}"] = ["*"] if stream.accept("*") else []
            else:
                values[f"#{number}"] = stream.until(form) if form else stream.argument()
        parts = [values.get(t, [t[1:] if t.startswith("##") else t]) for t in macro.body]
        self._spend(sum(map(len, parts)) + 1, f"The macro {name}")
        stream.push([token for part in parts for token in part])

    def _define(self, definer: str, stream: Stream, *, in_package: bool = False) -> None:
        if definer == "\\DeclareSIUnit":
            stream.optional()
        starred, name = stream.accept("*"), stream.word()
        if definer == "\\let":
            stream.accept("=")
            other = stream.word() or "\\relax"
            # `\@@name` keeps the built-in meaning, whatever `\name` is made to mean later.
            builtin = "\\@@" + other[1:] if other[1:].isalpha() else other
            found = {name: self._macros.get(other) or _Macro([builtin])}
            if other in self._flags or _CONDITIONAL.fullmatch(name):
                self._flags[name], found = self._flags.get(other, False), {}
            elif other in ("\\relax", "\\undefined"):
                self._macros.pop(name, None)
                found = {}
        elif definer.endswith("environment"):
            found = {f"\\@{name}": _new_command(stream), f"\\end@{name}": _Macro(stream.argument())}
        else:
            found = {name: _definition(definer, starred, stream)}
        for key, macro in found.items():
            internal = any("@" in t and t[0] == "\\" and t[1:3] != "@@" for t in macro.body)
            kept = definer == "\\providecommand" and key in self._macros
            restyled = in_package and (definer.startswith("\\renew") or "\\csname" in macro.body)
            if key.startswith("\\") and not (internal or kept or restyled or _FIXED.fullmatch(key)):
                self._macros[key] = macro

    def _input(self, command: str, stream: Stream) -> None:
        if command.endswith("import"):
            self._folders.insert(0, stream.word())
        if stream.accept("{"):
            name = untokenize(self._plain(stream.until("}")))
        else:
            name = stream.word()
            while (token := stream.take()) and not token.isspace():
                name += token
        if path := self._files.locate(name, [".tex"], self._folders[:3]):
            tokens = self._load(path)
            if "\\documentclass" in tokens:
                inner = untokenize(tokens).partition("\\begin{document}")[2]
                tokens = tokenize(inner.partition("\\end{document}")[0])
            self._push(stream, tokens, f"The file {path}")
        elif name != "glyphtounicode":
            self._warn_of_missing(name)

    def _input_code(self, command: str, stream: Stream) -> str:
        options = untokenize(stream.optional() or [])
        if command == "\\inputminted":
            stream.argument()
        name = untokenize(self._plain(stream.argument()))
        if not (path := self._files.locate(name, [], self._folders[:3])):
            self._warn_of_missing(name)
            return " "
        limits = dict(re.findall(r"(first|last)line\s*=\s*(\d{1,6})", options))
        lines = self._files.text(path).split("\n")
        code = "\n".join(
            lines[int(limits.get("first", 1)) - 1 : int(limits.get("last", len(lines)))]
        )
        if path in self._loaded:
            self._spend(len(code), f"The file {path}")
        self._loaded.add(path)
        return f"\\begin{{lstlisting}}[{options}]\n{code}\n\\end{{lstlisting}}"

    def _warn_of_missing(self, name: str) -> None:
        self._warnings.append(
            f"{name[:100]} is not in the upload, so its text is missing. "
            "Give an archive of all the paper's files."
        )

    def _plain(self, tokens: list[str]) -> list[str]:
        """A file name may hold a macro for its folder."""
        return [t for token in tokens for t in self._macros.get(token, _Macro([token])).body]

    def _package(self, name: str) -> None:
        """Takes the plain definitions from an author's own style file, and none of its code."""
        path = self._files.locate(name + ".sty", [])
        if not path or _STOCK_PACKAGES.fullmatch(name) or path in self._loaded:
            return
        stream = Stream(self._load(path))
        while token := stream.take():
            if token == "{":
                stream.until("}")
            elif _DEFINERS.fullmatch(token) and token != "\\let":
                self._define(token, stream, in_package=True)

    def _branch(self, test: str, stream: Stream) -> list[str]:
        holds = self._flags.get(test, False)
        if test == "\\ifdefined":
            holds = stream.word() in self._macros
        elif test == "\\ifx":
            holds = self._macros.get(stream.word()) == self._macros.get(stream.word())
        branches: list[list[str]] = [[], []]
        depth = side = 0
        while (token := stream.take()) and (token != "\\fi" or depth):
            if token == "\\else" and not depth:
                side = 1
                continue
            opens = _CONDITIONAL.fullmatch(token) and branches[side][-1:] != ["\\newif"]
            depth += bool(opens and token not in self._macros) - (token == "\\fi")
            branches[side].append(token)
        if not token:
            # Without a `\fi` it was a package's command that only looks like a conditional.
            return [*branches[0], *branches[1]]
        if test == "\\ifmmode":
            return ["\\ensuremath", "{", *branches[0], "}"]
        return branches[0 if holds else 1]


def _definition(definer: str, starred: bool, stream: Stream) -> _Macro:
    if definer == "\\DeclareMathOperator":
        return _Macro(["\\operatorname", *"*" * starred, "{", *stream.argument(), "}"])
    if definer == "\\DeclarePairedDelimiter":
        body = ["\\left", *stream.argument(), "#3", "\\right", *stream.argument()]
        return _Macro(body, ["*", "[", ""])
    if definer.endswith("DocumentCommand"):
        spec = untokenize(stream.argument())
        default = re.search(r"O\{([^{}]*)\}", spec)
        forms = [
            {"m": "", "s": "*"}.get(c, "[")
            for c in re.findall(r"[msoO]", re.sub(r"\{.*?\}", "", spec))
        ]
        return _Macro(stream.argument(), forms, tokenize(default[1]) if default else [])
    if not definer.endswith("def"):
        return _new_command(stream)
    pattern = [token for token in stream.until("{") if not token.isspace()]
    opener = pattern[0] if pattern and pattern[0][0] != "#" else ""
    ends = zip(pattern, [*pattern[1:], "#"], strict=False)
    forms = ["" if after[0] == "#" else after for token, after in ends if token[0] == "#"]
    return _Macro(stream.until("}"), forms, opener=opener)


def _new_command(stream: Stream) -> _Macro:
    count = "".join(stream.optional() or []).strip()
    default = stream.optional()
    forms = [""] * (int(count[0]) if count.isdecimal() else 0)
    if forms and default is not None:
        forms[0] = "["
    return _Macro(stream.argument(), forms, default or [])
