"""What all stored values have in common."""

import dataclasses
import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import IO, Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator
from pydantic_core import to_jsonable_python

from paperlathe.errors import InputError

Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
"""The SHA-256 of a blob, which is also its name."""

Token = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,120}$")]
"""Safe as one part of a NATS subject, a URL or a file name."""


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest_of_file(file: IO[bytes]) -> str:
    """Of all that is left to read."""
    digest = hashlib.sha256()
    while chunk := file.read(1 << 20):
        digest.update(chunk)
    return digest.hexdigest()


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Stored(Value):
    """A value that outlives the process, so it says which version of its format it has."""

    VERSION: ClassVar[int] = 1

    version: int = 1
    """The version of this format."""

    @model_validator(mode="after")
    def _refuse_newer(self) -> Self:
        if self.version > self.VERSION:
            raise InputError(
                f"This {type(self).__name__} has format version {self.version}, and this release "
                f"reads up to version {self.VERSION}. Upgrade Paperlathe to open it."
            )
        return self


def identity_of(value: object) -> str:
    """A digest of what a value says, which stays the same from one release to the next.

    It leaves out each field that has its default, format versions, the names of classes and the
    order of fields and keys. So a release may add a field, but must never change a default.
    """
    return digest_of(json.dumps(_canonical(value), sort_keys=True).encode())


def _canonical(value: object) -> object:
    if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        return {
            name: _canonical(getattr(value, name))
            for name, default in _defaults(value)
            if getattr(value, name) != default
        }
    if isinstance(value, Mapping):
        return {str(key): _canonical(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_canonical(each) for each in value]
    return to_jsonable_python(value)


def _defaults(value: Any) -> Iterator[tuple[str, object]]:
    """Each field with its default. That of a required field equals no value."""
    if isinstance(value, BaseModel):
        for name, info in type(value).model_fields.items():
            if name != "version" or not isinstance(value, Stored):
                yield name, info.get_default(call_default_factory=True)
    else:
        for field in dataclasses.fields(value):
            factory = field.default_factory
            yield field.name, factory() if callable(factory) else field.default
