"""The Jinja set-up of the HTML reports."""

from jinja2 import BytecodeCache, Environment, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from paperlathe.rendering.markup import text_to_html


class _Compiled(BytecodeCache):
    """Compiling a template costs far more than rendering it, so a process does it once."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _Compiled()


def html_templates(package: str) -> Environment:
    """The package's `templates` folder. Values are escaped; the filter `prose` keeps maths.

    Environments share only compiled code, so a caller may put one job's data in its own.
    """
    templates = Environment(
        loader=PackageLoader(package),
        bytecode_cache=_COMPILED,
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["prose"] = lambda text: Markup(text_to_html(text))
    return templates
