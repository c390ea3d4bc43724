import json
from pathlib import Path

import pytest

from paperlathe.formats import digest_of


def test_a_local_job_keeps_its_own_copy_of_the_data(paperlathe, scripted):
    Path("set/train").mkdir(parents=True)
    Path("set/train/größe; 1.bin").write_bytes(b"\1\2\3")
    done = paperlathe(
        "run", "paper.md", "--data", "mine=set", "--offline", "--review", "--json", *scripted
    )
    job = json.loads(done.stdout)["id"]
    assert Path("cli-home/jobs", job, digest_of(b"\1\2\3")).read_bytes() == b"\1\2\3"
    assert "--data mine is not used" in done.stderr


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (["paper.md"], "takes NAME=PATH"),
        (["a=none.csv"], "none.csv does not exist"),
        (["a b=paper.md"], "cannot be the name"),
        (["a=paper.md", "a=paper.md"], "given twice"),
    ],
)
def test_a_bad_data_flag_is_explained(paperlathe, given, said):
    done = paperlathe("run", "paper.md", *(f"--data={each}" for each in given))
    assert done.returncode == 2 and said in done.stderr
