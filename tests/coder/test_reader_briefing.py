"""What the second reader is shown of the code and of the paper."""

from paperlathe.document import Block, Document
from paperlathe.plan import Passage, Requirement
from paperlathe_coder.python.definitions import Package
from paperlathe_coder.python.marks import find_marks
from paperlathe_coder.python.signatures import bare_signatures
from paperlathe_coder.second_reading.passages import paper_blocks

TYPES = b'''
Pair = tuple[float, float]
@dataclass(frozen=True)
class Config:
    """Secret."""
    eps: float = 0.125
'''
LAYER = b'''
from p.types import Config, Pair
def unmarked(x): return x
class Layer(nn.Module):
    """Secret."""
    def __init__(self, width: int, config: Config, scale: float = 0.125):
        self.project = nn.Linear(width, 4 * width, bias=False)
        self.norm = nn.LayerNorm(width, eps=0.125)
        self.gain, self.steps = scale ** 0.125, 0
        self.register_buffer("mean", torch.zeros(width))
    def _unmarked(self): return 1
    def forward(self, x: Pair, *, mask=None) -> Pair:
        """Secret."""
        return unmarked(self.project(x)) * 0.125  # implements: R1
'''


def test_signatures_tell_how_to_call_the_code_and_nothing_that_it_computes():
    files = {"src/p/types.py": TYPES, "src/p/layer.py": LAYER}
    assert bare_signatures(Package(files), find_marks(files)["R1"]) == {
        "p.layer": """\
class Layer(nn.Module):
    project = nn.Linear(width, ..., bias=False)
    norm = nn.LayerNorm(width)
    gain = ...
    steps = ...
    mean = ...
    def __init__(self, width: int, config: Config, scale: float=...): ...
    def forward(self, x: Pair, *, mask=None) -> Pair: ...""",
        "p.types": "Pair = tuple[float, float]\n@dataclass\nclass Config:\n    eps: float = ...",
    }


def test_symbols_and_numbered_equations_are_followed_to_their_definitions():
    texts = [
        ("paragraph", r"We like filters. Here $\tau$ is the time step. It is often short."),
        ("equation", r"\mathbf{F} = 1 + \tau"),
        ("equation", "G = 7"),
        ("equation", r"\hat{x}^{-} = F x, \qquad P = 2"),
        ("heading", "Method"),
        ("algorithm", "predict by Eq. (4)"),
    ]
    blocks = [
        Block(id=f"b{n}", kind=kind, text=text, label=str(n) if kind == "equation" else None)
        for n, (kind, text) in enumerate(texts, 1)
    ]
    source = Passage(blocks=["b6"], quote="")
    near, far = paper_blocks(
        Document(title="", blocks=blocks),
        [Requirement(id="R1", kind="algorithm", text="See Eq. 3.", source=source)],
    )
    assert [block.id for block in near] == ["b6"]
    assert [block.id for block in far] == ["b1", "b2", "b4"]
    assert far[0].text == r"Here $\tau$ is the time step."
