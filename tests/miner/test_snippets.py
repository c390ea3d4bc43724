import pytest

from paperlathe.mining import SNIPPET_CHARS, Findings
from paperlathe.retrieval.snippets import Copy, SnippetIndex, verbatim_copies
from paperlathe_miner.symbols import snippets_of


def findings(files):
    found = (snippets_of("lab", path, text.encode()) for path, text in files.items())
    return Findings(symbols=[snippet for snippets in found for snippet in snippets])


def body(count, start=0):
    return "".join(f"    v{n} = step(v{n - 1}, 'k') * {n}\n" for n in range(start, start + count))


def test_every_requirement_gets_its_best_match_first():
    index = SnippetIndex(
        findings(
            {
                "tests/test_a.py": "def test_clip_gradient_norm(): clip_gradient_norm()",
                "a.py": "def clip_gradient_norm(): pass\ndef clip_gradient(): pass\n"
                "def warmup(): pass\ndef unrelated(): pass",
            }
        )
    )
    queries = ["Clip the gradient norm.", "The norm of the gradient is clipped.", "Use warmup."]
    assert [s.symbol for s in index.best(queries, 2)] == ["clip_gradient_norm", "warmup"]
    assert index.best(["zebra"], 5) == index.best([], 5) == index.best(queries, 0) == []
    assert SnippetIndex(Findings()).best(queries, 5) == []


def test_a_long_docstring_does_not_crowd_out_the_code():
    source = 'def f():\n    """' + "Damping helps.\n" * 600 + '    """\n    return 42\n'
    [snippet] = SnippetIndex(findings({"a.py": source})).best(["damping"], 5)
    assert snippet.text.startswith("def f") and snippet.text.endswith("return 42")


def test_of_a_long_function_the_matching_part_is_shown():
    source = f"def f():\n{body(300)}    anneal()\n"
    [snippet] = SnippetIndex(findings({"a.py": source})).best(["annealing"], 5)
    assert "anneal()" in snippet.text and len(snippet.text) <= SNIPPET_CHARS
    assert source.split("\n")[snippet.line - 1] == snippet.text.split("\n")[0]


@pytest.mark.parametrize("start", [0, 1, 7, 95, 288])
def test_a_copy_is_found_wherever_it_begins(start):
    theirs = findings({"ref.py": f"def f():\n{body(300)}"})
    ours = f"import x\nif y: pass\n{body(12, start)}done()\n"
    assert verbatim_copies({"m.py": ours.encode()}, theirs) == [
        Copy(path="m.py", line=3, lines=12, origin="lab", origin_path="ref.py")
    ]


@pytest.mark.parametrize(
    ("path", "comment"), [("a.py", '# n\n"""doc"""'), ("a.js", "// n\n/* x */")]
)
def test_layout_comments_and_quotes_hide_no_copy(path, comment):
    ours = body(20).replace(", ", f", {comment}\n").replace(" = ", "=").replace("'", '"')
    [copy] = verbatim_copies({path: ours.encode()}, findings({path: body(20)}))
    assert (copy.line, copy.lines) == (1, 60)


def test_short_runs_and_rewritten_code_are_no_copies():
    theirs = findings({"ref.py": body(40)})
    files = {"a.py": body(9).encode(), "b.py": body(40).replace("step", "go").encode()}
    assert verbatim_copies({**files, "c.png": b"\0\xff"}, theirs) == []
