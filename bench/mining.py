"""How well and how fast reference code is indexed: python bench/mining.py [DOWNLOAD_FOLDER]"""

import hashlib
import shutil
import sys
import tempfile
import time
import tomllib
from pathlib import Path

from unearth import PackageFinder

from paperlathe.mining import Findings
from paperlathe.retrieval.snippets import SnippetIndex, verbatim_copies
from paperlathe.settings.mining import MiningSettings
from paperlathe_miner.archive import SourceTree, read_archive
from paperlathe_miner.codebase import index_tree, trim

TOP = 5
TARGET = 0.8
WORST_GROWTH = 15
LABELS = tomllib.loads(Path(__file__).with_name("mining_labels.toml").read_text())


def sdist(requirement, folder):
    """Unlike pip, unearth runs no build."""
    kept = folder / f"{requirement}.tar.gz"
    if not kept.exists():
        finder = PackageFinder(no_binary=[":all:"])
        link = finder.find_best_match(requirement).best.link
        with tempfile.TemporaryDirectory() as scratch:
            finder.download_and_unpack(link, Path(scratch, "tree"), download_dir=scratch)
            shutil.move(Path(scratch, link.filename), kept)
    return kept.read_bytes()


def is_right(snippet, symbol):
    return snippet.symbol == symbol or snippet.symbol.startswith(f"{symbol}.")


def hits(name, symbols, labels):
    index = SnippetIndex(Findings(symbols=symbols))
    found = 0
    for symbol, sentence in labels.items():
        if not any(is_right(snippet, symbol) for snippet in symbols):
            sys.exit(f"{name} has no {symbol}")
        best = index.best([sentence], TOP)
        if any(is_right(snippet, symbol) for snippet in best):
            found += 1
        else:
            print(f"  missed {symbol}: {', '.join(snippet.symbol for snippet in best)}")
    print(f"{name}: {found} of {len(labels)}")
    return found


def timed(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(files):
    """Lines, and CPU seconds for parsing them and building their search index."""
    seconds = timed(
        lambda: SnippetIndex(Findings(symbols=index_tree("", SourceTree(files)).symbols))
    )
    lines = sum(data.count(b"\n") for data in files.values())
    print(f"{lines:,} lines in {seconds:.2f} s: {lines / seconds:,.0f} lines a second")
    return lines, seconds


def growth(trees):
    """What ten times the lines cost. Each tenth is timed, so no unlucky sample decides."""
    files = [(f"{n}/{path}", data) for n, t in enumerate(trees) for path, data in t.files.items()]
    files = [(path, data) for path, data in files if not path.endswith(".ipynb")]
    files.sort(key=lambda file: hashlib.sha256(file[0].encode()).digest())
    tenths = [speed(dict(files[start::10]))[1] for start in range(10)]
    return speed(dict(files))[1] / (sum(tenths) / 10)


def main():
    folder = Path(sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp())
    trees = {name: read_archive(sdist(name, folder), 500) for name in LABELS}
    room = MiningSettings().reference_index_mb
    kept = {name: trim(index_tree(name, tree), "", room).symbols for name, tree in trees.items()}
    everything = [snippet for symbols in kept.values() for snippet in symbols]
    labels = {symbol: text for group in LABELS.values() for symbol, text in group.items()}
    alone = sum(hits(name, kept[name], LABELS[name]) for name in LABELS)
    together = hits("all in one index", everything, labels)
    print(f"Top {TOP}: {alone / len(labels):.0%} alone, {together / len(labels):.0%} together")
    factor = growth(trees.values())
    print(f"Ten times the lines cost {factor:.1f} times as much")
    findings = Findings(symbols=everything)
    ours = {
        str(path): path.read_bytes() for path in Path(__file__).parents[1].glob("shared/**/*.py")
    }
    print(
        f"Findings of {len(findings.model_dump_json()) / 1e6:.1f} MB: "
        f"index {timed(lambda: SnippetIndex(findings)):.2f} s, "
        f"copy check {timed(lambda: verbatim_copies(ours, findings)):.2f} s"
    )
    sys.exit(min(alone, together) < TARGET * len(labels) or factor > WORST_GROWTH)


if __name__ == "__main__":
    main()
