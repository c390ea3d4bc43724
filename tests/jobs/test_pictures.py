"""What a model that can see is shown of a paper, and what becomes of its transcripts."""

import base64

import pymupdf
import pytest

from paperlathe.document import Block, Document
from paperlathe.errors import BadReply
from paperlathe.events import Ingested, Submitted
from paperlathe.plan import Passage, Requirement
from paperlathe.request import JobOptions, JobRequest
from paperlathe.retrieval.figures import figures_for, method_figures
from paperlathe.runtime.job import new_job_id
from paperlathe_ingest.assemble import assemble
from paperlathe_ingest.markdown import read_markdown
from paperlathe_planner.transcripts import read_transcripts
from tests.support.gateway import Gateway
from tests.support.model_server import Reply
from tests.support.pipeline import ended, running, services, until
from tests.support.recordings import export_recording


def picture(shade):
    image = pymupdf.Pixmap(pymupdf.csGRAY, (0, 0, 8, 8), False)
    image.clear_with(shade)
    return image.tobytes("png")


def shown(request):
    return [base64.b64decode(url.partition(",")[2]) for url in request.images]


def figure(number, caption):
    label = f"Figure {number}"
    return Block(
        id=f"f{number}",
        kind="figure",
        text="",
        label=label,
        caption=f"{label}: {caption}",
        crop="0" * 64,
    )


@pytest.mark.parametrize(
    ("caption", "defines"),
    [
        ("The Transformer - model architecture.", True),
        ("Overview of our method. It reaches a lower error than the baseline.", True),
        ("A building block of the network.", True),
        ("系统框架", True),
        ("Accuracy of each architecture on the test set.", False),
        ("Training cost versus depth. The architecture is that of Section 3.", False),
        ("A cat.", False),
    ],
)
def test_a_figure_is_judged_by_the_first_sentence_of_its_caption(caption, defines):
    assert bool(method_figures([figure(1, caption)])) == defines


def test_a_requirement_brings_the_figures_that_it_names_unless_they_are_results():
    text = "We stack the layers as in Figure 1. Figure 2 gives the errors and Figure 3 a photo."
    captions = ["The architecture.", "Test errors.", "Our robot.", "The gate.", "Pipeline."]
    figures = [figure(number, caption) for number, caption in enumerate(captions, 1)]
    document = Document(title="", blocks=[Block(id="b1", kind="paragraph", text=text), *figures])
    source = Passage(blocks=["b1"], quote=text)
    wanted = Requirement(id="R1", kind="equation", text="Gate as in Fig. 4.", source=source)
    assert [block.id for block in figures_for(document, [wanted])] == ["f4", "f1"]


async def ingested(backends, script, **options):
    """The scripted paper as the PDF reader might leave it: doubtful equations, and two figures."""
    job = backends.job(new_job_id())
    document = assemble([("paper", read_markdown(script.paper))])
    garbled = {
        "text": "y = x 2 + 2",
        "doubtful": True,
        "crop": await job.put(picture(0)),
        "page": 2,
    }
    blocks = [
        block.model_copy(update=garbled) if block.kind == "equation" else block
        for block in document.blocks
    ]
    for number, caption in enumerate(["The architecture.", "Error versus time."], 1):
        crop = await job.put(picture(number))
        blocks.append(figure(number, caption).model_copy(update={"crop": crop}))
    request = JobRequest(kind="paper", options=JobOptions(offline=True, **options))
    await job.publish(Submitted(owner="local", request=request))
    await job.publish(Ingested(document=await job.save(Document(title="Lines", blocks=blocks))))
    return job


PLANNING = ["segmenter", "miner", "planner"]
EQUATION = "b4"


def transcript(name, text):
    return f"### BLOCK {name}\n```\n{text}\n```\n"


@pytest.fixture(autouse=True)
def transcribing(script):
    script.overrides["transcribe/batch1"] = transcript(EQUATION, "y = 2 x + 2")


async def planned(settings, script, **options):
    """The job, and its equation once there is a plan."""
    async with running(settings, PLANNING) as backends:
        job = await ingested(backends, script, review=True, **options)
        state = await until(job, lambda state: state.proposal)
        return state, (await job.load(Document, state.document)).by_id[EQUATION]


async def test_a_transcript_reaches_the_writer_and_is_labelled(scripted, script, asked):
    cites = script.requirements
    cites["requirements"][0]["text"] += ", as in Figure 1 and Figure 2"
    script.overrides["requirements/part1"] = cites
    async with running(scripted, [*PLANNING, "coder"]) as backends:
        done = await ended(await ingested(backends, script))
    [request] = asked("transcribe")
    assert shown(request) == [picture(0)] and "x 2" not in request.text
    assert shown(asked("requirements")[0]) == [picture(0), picture(1)]
    assert shown(asked("plan")[0]) == [picture(1)]
    [writer] = asked("write-m1")
    assert shown(writer) == [picture(1), picture(0)]
    assert "y = 2 x + 2" in writer.text and "Transcribed by a model" in writer.text
    [doubt] = done.report.doubtful
    assert (doubt.name, doubt.transcribed, doubt.cited_by) == ("Equation 1", True, ["R1"])
    warning = "Equation 1 on page 2 was transcribed by a model, and is the source of R1."
    assert warning in done.text("REPORT.md") and warning in done.files["report.html"].decode()


@pytest.fixture
def quoting_the_reader(script):
    found = script.requirements
    found["requirements"][0]["quote"] = "y = x 2 + 2"
    script.overrides["requirements/part1"] = found


@pytest.mark.usefixtures("quoting_the_reader")
async def test_what_a_blind_model_makes_up_is_not_used(scripted, script, model_server, asked):
    refusal = Reply("image input is not supported", status=400)
    model_server.script = lambda request: refusal if request.images else script(request)
    for _ in range(2):
        _, equation = await planned(scripted, script)
        assert (equation.text, equation.transcribed) == ("y = x 2 + 2", False)
    assert len({request.job for request in asked("transcribe")}) == 1


@pytest.mark.usefixtures("quoting_the_reader")
async def test_a_useless_reply_is_a_warning(scripted, script):
    script.overrides["transcribe/batch1"] = "It is a fine equation."
    state, equation = await planned(scripted, script)
    assert not equation.transcribed and "were not transcribed" in " ".join(state.warnings)


@pytest.mark.usefixtures("quoting_the_reader")
async def test_a_job_from_before_transcription_replays_and_forks(scripted, script, asked, tmp_path):
    off = scripted.model_copy(update={"max_transcriptions": 0})
    state, _ = await planned(off, script)
    async with running(off, []) as backends:
        await export_recording(backends.job(state.id), tmp_path / "replies")
    _, equation = await planned(scripted, script, model=f"replay:{tmp_path / 'replies'}")
    assert not equation.transcribed
    script.overrides["plan/outline"] = Reply("No such key.", status=401)
    async with running(off, PLANNING) as backends:
        failed = await ended(await ingested(backends, script))
    del script.overrides["plan/outline"]
    before = len(asked("requirements"))
    with Gateway(scripted, services(PLANNING)) as gateway:
        fork = gateway.client.wait(gateway.client.fork(failed.job.id, review=True).id)
    assert fork.status == "awaiting_review"
    assert len(asked("requirements")) == before and not asked("transcribe")


TABLE = Block(id="b9", kind="table", text="Method Calm 0.31 0.02 Damped 1.25 Error Stormy")


def test_a_transcribed_table_is_a_grid():
    rows = [
        "Method | Error | <",
        "^ | Calm | Stormy",
        "--- | --- | ---",
        "Damped | 0.31 ± 0.02 | 1.25",
    ]
    [table] = read_transcripts(
        [TABLE], transcript("b9", "\n".join(f"| {r} |" for r in rows))
    ).values()
    [cell] = table.find_cells(heads=["Error", "Calm"], labels=["Damped"])
    assert (cell.value, cell.spread) == (0.31, 0.02)
    assert table.text.startswith("| Method | Error / Calm | Error / Stormy |")


@pytest.mark.parametrize(
    "reply",
    [
        transcript("b9", "| Fruit | Kg |\n| --- | --- |\n| Fig | 77 |"),
        "### BLOCK b9\nunreadable",
        "They are all unreadable.",
    ],
)
def test_a_transcript_of_something_else_or_of_nothing_is_left_out(reply):
    assert read_transcripts([TABLE], reply) == {}


@pytest.mark.parametrize(
    ("block", "text"),
    [
        (TABLE, "| a | b |\n| --- | --- |\n| 1 |"),
        (TABLE, "| a | b |"),
        (TABLE, "| --- |"),
        (Block(id="b9", kind="equation", text=""), r"\frac{a}{b"),
    ],
)
def test_a_malformed_transcript_goes_back(block, text):
    with pytest.raises(BadReply, match="b9"):
        read_transcripts([block], transcript("b9", text))
