from paperlathe import events as ev
from paperlathe.document import Block, Document
from paperlathe.report import Report, ReportSection, Research
from tests.evidence.test_reporting import report_of
from tests.gateway import staging
from tests.support.gateway import Gateway

SCRIPT = "<script>planted()</script>"


def test_every_part_is_rendered_with_its_text_escaped(settings):
    kinds = ["title", "heading", "paragraph", "equation", "algorithm", "code", "figure"]
    blocks = [Block(id=kind, kind=kind, text=SCRIPT, caption=SCRIPT) for kind in kinds]
    blocks.append(Block(id="table", kind="table", text=f"| a |\n| --: |\n| {SCRIPT} |"))
    markdown = f"Fast \\[⚠ unsupported\\]\n\n![{SCRIPT}](charts/a.png)\n\n{SCRIPT}"
    section = ReportSection(title="", markdown=markdown)
    research = Research(question="?", language="en", sections=[section])
    traced = report_of(SCRIPT).requirements
    assumptions = [f"$x$ {SCRIPT}"]
    report = Report(
        outcome="complete", assumptions=assumptions, research=research, requirements=traced
    )
    files = {"report.json": report.model_dump_json().encode(), "a.py": f"\n\n{SCRIPT}\r\n".encode()}
    with Gateway(settings) as gateway:
        job = gateway.client.submit(text="x").id
        gateway.publish(
            job, ev.Ingested(document=gateway.put(job, Document(title="", blocks=blocks)))
        )
        staging.finish(gateway, job, files | {"a.png": b"\x89PNG\0"})
        document, prose = gateway.client.document_html(job), gateway.client.prose_html(job)
        code = gateway.client.file_html(job, "a.py")
        evidence = gateway.client.requirement_html(job, "R1")
        assert gateway.http.get(f"/v1/jobs/{job}/html/requirements/R9").status_code == 404
        assert "Download it" in gateway.http.get(f"/v1/jobs/{job}/html/files/a.png").text
    for part in (
        document.model_dump(exclude={"blocks": {"__all__": {"block"}}}),
        code,
        evidence,
        prose.sections,
    ):
        assert "planted" in str(part) and "<script" not in str(part)
    assert len(code.lines) == 3
    assert '<td class="right">' in document.blocks[-1].html
    [assumption] = prose.texts.values()
    assert assumption.startswith("<math") and "&lt;script&gt;" in assumption
    assert '<figure data-file="charts/a.png">' in prose.sections[0]
    assert "<mark>⚠ unsupported</mark>" in prose.sections[0]
