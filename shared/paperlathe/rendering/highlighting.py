"""Source files as HTML, with Pygments' classes."""

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.util import ClassNotFound

from paperlathe.text import printable


def highlight_lines(path: str, text: str) -> list[str]:
    """One string for each line, so that line numbers hold. The path picks the language."""
    try:
        lexer = get_lexer_for_filename(path, stripnl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    return highlight(printable(text), lexer, HtmlFormatter(nowrap=True)).split("\n")[:-1]
