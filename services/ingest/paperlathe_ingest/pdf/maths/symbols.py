"""The characters of mathematics, their roles and their LaTeX."""

import unicodedata
from functools import lru_cache

from paperlathe_ingest.pdf.fonts import UNKNOWN, Face
from paperlathe_ingest.symbols import symbols


def _commands(pairs: str) -> dict[str, str]:
    words = pairs.split()
    return {char: f"\\{name}" for char, name in zip(words[::2], words[1::2], strict=True)}


GREEK = _commands("""
    α alpha β beta γ gamma δ delta ϵ epsilon ε varepsilon ζ zeta η eta θ theta ϑ vartheta ι iota
    κ kappa λ lambda μ mu ν nu ξ xi π pi ϖ varpi ρ rho ϱ varrho σ sigma ς varsigma τ tau
    υ upsilon ϕ phi φ varphi χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi
    Σ Sigma Υ Upsilon ϒ Upsilon Φ Phi Ψ Psi Ω Omega
""")
RELATIONS = {char: char for char in "=<>"} | _commands("""
    ≤ le ≥ ge ⩽ leqslant ⩾ geqslant ≠ ne ≈ approx ≡ equiv ∼ sim ≃ simeq ≅ cong ∝ propto ≪ ll ≫ gg
    ∈ in ∉ notin ∋ ni ⊂ subset ⊃ supset ⊆ subseteq ⊇ supseteq ⊊ subsetneq ≺ prec ≻ succ ⪯ preceq
    ⪰ succeq → to ← leftarrow ↔ leftrightarrow ⇒ Rightarrow ⇐ Leftarrow ⇔ Leftrightarrow ↦ mapsto
    ⟶ longrightarrow ⟵ longleftarrow ⟹ Longrightarrow ⟸ Longleftarrow ⟺ Longleftrightarrow
    ⟷ longleftrightarrow ⟼ longmapsto ↪ hookrightarrow ≜ triangleq ≐ doteq ≍ asymp ≲ lesssim
    ≳ gtrsim ⊢ vdash ⊣ dashv ⊨ models ⊑ sqsubseteq ⊒ sqsupseteq ⇀ rightharpoonup
""") | {"≔": ":="}  # fmt: skip
BINARY = {"+": "+", "−": "-", "–": "-", "∗": "*"} | _commands("""
    ± pm ∓ mp × times ÷ div · cdot ⋅ cdot ∙ cdot ∘ circ ◦ circ ⊙ odot ⊕ oplus ⊗ otimes ⊖ ominus
    ⊘ oslash ∪ cup ∩ cap ∧ wedge ∨ vee ∖ setminus ⊎ uplus ⊔ sqcup ⊓ sqcap ⋄ diamond ⋆ star
""")  # fmt: skip
LARGE_OPERATORS = _commands("""
    ∑ sum ∏ prod ∐ coprod ∫ int ∬ iint ∭ iiint ∮ oint ⋃ bigcup ⋂ bigcap ⋀ bigwedge ⋁ bigvee
    ⨁ bigoplus ⨂ bigotimes ⨀ bigodot ⨄ biguplus ⨆ bigsqcup
""")
ORDINARY = _commands("""
    ∞ infty ∂ partial ∇ nabla ∀ forall ∃ exists ∄ nexists ∅ emptyset ¬ neg ℓ ell ℏ hbar ℜ Re ℑ Im
    ℵ aleph ℘ wp ⊤ top ⊺ intercal ⊥ perp ′ prime ⋯ cdots ⋮ vdots ⋱ ddots ∠ angle △ triangle
    ▽ triangledown ⟦ llbracket ⟧ rrbracket
    ↑ uparrow ↓ downarrow ↗ nearrow ↘ searrow ‖ | ⟨ langle ⟩ rangle ⌊ lfloor ⌋ rfloor ⌈ lceil
    ⌉ rceil
""")
# These also occur in prose, so they are no sign of a formula.
SHARED = _commands(r"""
    { { } } % % & & # # _ _ $ $ \ backslash … ldots † dagger ‡ ddagger • bullet □ square § S ¶ P
    ℧ mho ⋈ bowtie ⇝ leadsto ⊏ sqsubset ⊐ sqsupset ⊴ unlhd ⊵ unrhd
    ■ blacksquare ▷ triangleright ◁ triangleleft ✓ checkmark ı imath ȷ jmath ~ sim √ surd
""") | {"’": "'", "°": r"^{\circ}", "″": "''", "（": "(", "）": ")", "，": ","}  # fmt: skip
ACCENTS = _commands("""
    ˆ hat ^ hat \u0302 hat ˜ tilde \u0303 tilde ¯ bar ˉ bar \u0304 bar \u0305 bar ‾ bar ˙ dot
    \u0307 dot ¨ ddot \u0308 ddot \u20d7 vec ˇ check \u030c check ˘ breve \u0306 breve ´ acute
    \u0301 acute ` grave \u0300 grave ˚ mathring ˝ H ¸ c ˛ k \u20d6 overleftarrow
""")
COMBINING = {
    "\\" + name: mark
    for name, mark in zip(
        [
            "hat",
            "tilde",
            "bar",
            "dot",
            "ddot",
            "check",
            "breve",
            "acute",
            "grave",
            "mathring",
            *"Hck",
        ],
        "\u0302\u0303\u0304\u0307\u0308\u030c\u0306\u0301\u0300\u030a\u030b\u0327\u0328",
        strict=True,
    )
}
OPENING, CLOSING = "([{⟨⌊⌈", ")]}⟩⌋⌉"
FENCES = frozenset(OPENING + CLOSING + "|‖/")
PIECES = {
    piece: whole
    for whole, pieces in zip(
        "()[]{}∫|", ["⎛⎜⎝", "⎞⎟⎠", "⎡⎢⎣", "⎤⎥⎦", "⎧⎨⎩", "⎫⎬⎭", "⌠⎮⌡", "⎪"], strict=True
    )
    for piece in pieces
}
MATHS_ONLY = GREEK | RELATIONS | BINARY | LARGE_OPERATORS | ORDINARY
LATEX = SHARED | MATHS_ONLY
TAKES_LIMITS = frozenset(
    ["lim", "max", "min", "sup", "inf", "argmax", "argmin", "liminf", "limsup", "det", "gcd", "Pr"]
)
FUNCTIONS = (TAKES_LIMITS - {"argmax", "argmin"}) | frozenset(
    """arccos arcsin arctan arg cos cosh cot coth csc deg dim exp hom ker lg ln log sec sin sinh
    tan tanh""".split()  # noqa: SIM905
)


def is_cjk(char: str) -> bool:
    return "\u2e80" <= char[:1] <= "\u9fff" or "\uff00" <= char[:1] <= "\uffef"


def is_latin(text: str) -> bool:
    return text.isalpha() and text[0] < "\u0250"


@lru_cache(maxsize=4096)
def symbol_latex(text: str, face: Face) -> str:
    if text in GREEK:
        return f"\\boldsymbol{{{GREEK[text]}}}" if face.bold else GREEK[text]
    if text in LATEX:
        return LATEX[text]
    if text == UNKNOWN:
        return "?"
    if text in ACCENTS:
        return f"{ACCENTS[text]}{{}}"
    if face.maths.startswith("math") and text.isalnum():
        return f"\\{face.maths}{{{text}}}"
    if face.bold and is_latin(text):
        return f"\\{'boldsymbol' if face.italic else 'mathbf'}{{{text}}}"
    return text if text.isascii() or text.isalpha() else _rare_symbol(text)


def _rare_symbol(text: str) -> str:
    is_sign = len(text) == 1 and unicodedata.category(text) in ("Sm", "So")
    return symbols(text) if is_sign else text


def with_accent(letter: str, command: str) -> str:
    return unicodedata.normalize("NFC", letter.replace("ı", "i") + COMBINING[command])
