"""Reading what models really send: reasoning, prose around JSON, replies in pieces."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import json_repair
from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from paperlathe.errors import BadReply
from paperlathe.model.prompt import encodable

M = TypeVar("M", bound=BaseModel)

_THOUGHT = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>\s*|\Z)", re.DOTALL)
_UNOPENED_THOUGHT = re.compile(r"\A(?:(?!```|<think>).)*?^</think>\s*", re.DOTALL | re.MULTILINE)
_OPENING = re.compile(r"""\{\s*(?:["'}]|//|\w+\s*:|\Z)|\[\s*(?:["{\[\]\d-]|\Z)""")
_STRUCTURE = re.compile(r'"(?:[^"\\]|\\.)*+(?:"|\\?\Z)|[{}\[\]]', re.DOTALL)
_LATEX = r"(?:theta|tau|times|tilde|tanh|text[a-z]*|nabla|neq|rho|right|rangle)(?![a-z])|[bf][a-z]"
_ESCAPE = re.compile(rf'\\(?!{_LATEX})(?:u[0-9a-fA-F]{{4}}|[\\"/bfnrt])|(\\)')
_FENCE = re.compile(r"^[ \t]*```", re.MULTILINE)
SHOWN_FAULTS = 12
SURE_OVERLAP = 24
"""Fewer repeated characters than this may be chance."""


class _UntitledFields(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_of(reply: type[BaseModel]) -> dict[str, Any]:
    """A field's title would only repeat its name, in every prompt."""
    return reply.model_json_schema(schema_generator=_UntitledFields)


def without_thoughts(text: str) -> str:
    """Only leading reasoning goes, since code further down may be about those very tags."""
    return _UNOPENED_THOUGHT.sub("", _THOUGHT.sub("", text))


def json_values(text: str) -> Iterator[Any]:
    """Each outermost object or array. One that never closes is refused, with all inside it."""
    at = 0
    while opening := _OPENING.search(text, at):
        depth = 0
        for token in _STRUCTURE.finditer(text, opening.start()):
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            if depth == 0:
                at = token.end()
                yield _loads(text[opening.start() : at])
                break
        else:
            if not re.match(r"\[\s*[\d-]", opening[0]) or not _OPENING.search(text, opening.end()):
                raise BadReply("The JSON stops before its closing bracket.")
            at = opening.end()  # Prose, such as the interval [0, 1).


def _loads(closed: str) -> Any:
    # LaTeX with single backslashes: `\alpha` is no escape, and `\beta` is not meant as one.
    closed = _ESCAPE.sub(lambda escape: "\\\\" if escape[1] else escape[0], closed)
    try:
        try:
            return json.loads(closed, strict=False)
        except ValueError:
            return json_repair.loads(closed, skip_json_loads=True)
    except (RecursionError, ValueError):
        raise BadReply("The JSON is malformed or nested too deeply.") from None


def parse_json(text: str, schema: type[M]) -> M:
    """The largest JSON value in the text, so that an example in the prose is not taken for it."""
    values = [json.dumps(value, ensure_ascii=False) for value in json_values(text)]
    if not values:
        raise BadReply("The reply holds no JSON.")
    objects = [value for value in values if value.startswith("{")]
    wants_object = not schema.__pydantic_root_model__
    return validate(max(reversed(objects if wants_object and objects else values), key=len), schema)


def validate(value: str, schema: type[M]) -> M:
    try:
        return schema.model_validate_json(encodable(value))
    except ValidationError as error:
        faults = [
            f"- {'.'.join(map(str, fault['loc'])) or 'the whole value'}: {fault['msg']}"
            for fault in error.errors()[:SHOWN_FAULTS]
        ]
        raise BadReply("\n".join(["The JSON does not fit the schema:", *faults])) from None


def join_pieces(head: str, tail: str) -> str:
    """A cut-off reply and its continuation, without what the model said twice."""
    if len(head) >= SURE_OVERLAP and tail.lstrip().startswith(head.lstrip()[:200]):
        return tail
    if len(_FENCE.findall(head)) % 2:
        tail = re.sub(r"\A\s*```\w+[ \t]*\n", "", tail)
    for size in range(min(len(head), len(tail), 2000), SURE_OVERLAP - 1, -1):
        if head.endswith(tail[:size]) and not is_looping(head, size):
            return head + tail[size:]
    line = head.rpartition("\n")[2]
    if len(line.strip()) >= 4 and tail.startswith(line):
        return head + tail[len(line) :]
    return head + tail


def is_looping(text: str, span: int = 2000) -> bool:
    """Whether the last `span` characters are one phrase over and over."""
    end = text[-span:]
    return len(end) == span and end.find(end[: span // 2], 1) > 0
