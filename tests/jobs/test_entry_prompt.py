from tests.support.pipeline import run_job


async def test_only_the_entry_modules_writer_is_told_of_the_quick_run(scripted, script, asked):
    await run_job(scripted, script.paper)
    assert len(asked("write-")) > 1
    [told] = [each.text for each in asked("write-") if "quick --out results" in each.text]
    assert "after 180 seconds" in told and "one flat JSON object" in told and "`C1`" in told
