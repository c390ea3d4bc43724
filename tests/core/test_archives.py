import gzip
import io
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe.archives import MB, unpack
from paperlathe.errors import InputError, LimitExceeded
from tests.support.sources import tarred, zipped

FILES = {"b/two.py": b"2" * 900, "a.tex": b"one"}


@pytest.mark.parametrize("pack", [tarred, zipped])
def test_only_wanted_files_inside_the_archive_are_read(pack):
    data = pack({**FILES, "../up": b"x", "__MACOSX/._a.tex": b"x", "c\\d.txt": b"w"})
    found = unpack(data, MB, 10, wanted=lambda path, size: size < 100)
    assert found.files == {"a.tex": b"one", "c/d.txt": b"w"}
    assert sorted(found.paths) == ["a.tex", "b/two.py", "c/d.txt"]


@pytest.mark.parametrize("pack", [tarred, zipped])
@pytest.mark.parametrize(("limits", "message"), [((500, 10), "UNPACKED_MB"), ((MB, 1), "entries")])
def test_a_limit_is_named(pack, limits, message):
    with pytest.raises(LimitExceeded, match=message):
        unpack(pack(FILES), *limits)


def test_one_compressed_file_is_unpacked_only_under_a_given_name():
    assert unpack(gzip.compress(b"x"), MB, 1, lone_name="n").files == {"n": b"x"}
    with pytest.raises(InputError, match="not a tar or zip"):
        unpack(gzip.compress(b"x"), MB, 1)


def test_an_unbounded_method_needs_a_memory_limit():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a", "x")
    assert unpack(buffer.getvalue(), MB, 1, memory_is_limited=True).files == {"a": b"x"}
    with pytest.raises(InputError, match="Deflate"):
        unpack(buffer.getvalue(), MB, 1)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([tarred, zipped]), st.integers(1, 400))
def test_an_archive_that_is_cut_short_is_refused_or_whole(pack, cut):
    with suppress(InputError):
        assert unpack(pack(FILES)[:-cut], MB, 10).files == FILES
