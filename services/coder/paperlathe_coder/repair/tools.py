"""What a model may do while it repairs: read, search, edit and run."""

from pydantic import BaseModel, Field

from paperlathe.errors import BadReply
from paperlathe.model import Tool
from paperlathe.retrieval.excerpts import with_ids
from paperlathe.retrieval.passages import Passages
from paperlathe.sandbox.folders import laid_out
from paperlathe.text import shorten
from paperlathe_coder.checks.diagnose import diagnose
from paperlathe_coder.context import StepContext, text_of
from paperlathe_coder.prompting.edits import encoded, replaced
from paperlathe_coder.python.scaffold import runnable
from paperlathe_coder.repair.draft import Draft
from paperlathe_coder.repair.symptoms import describe

OUTPUT_CHARS, MATCHES, PASSAGES, SECONDS = 20_000, 40, 5, 60


class Read(BaseModel):
    path: str
    first_line: int = Field(1, ge=1)


class Search(BaseModel):
    text: str = Field(min_length=1)


class Edit(BaseModel):
    path: str
    search: str
    replace: str


class Script(BaseModel):
    code: str


class Nothing(BaseModel):
    pass


class RepairTools:
    """Holds the draft that the tools and the model's replies both change."""

    def __init__(self, context: StepContext, draft: Draft) -> None:
        self.context, self.draft = context, draft
        self.editable = [path for module in context.editable for path in module.files]

    @property
    def tools(self) -> list[Tool]:
        return [
            Tool("read_file", "Read a file of the repository.", Read, self._read),
            Tool("search_repository", "Find the lines that hold a text.", Search, self._grep),
            Tool(
                "search_document",
                "Read the paper or specification, by words, by a mention such as 'Eq. 3', "
                "or by a block id such as b12.",
                Search,
                self._look_up,
            ),
            Tool("edit_file", "Replace some lines of a source file.", Edit, self._edit),
            Tool(
                "run_checks", "Run the checks and tests on the edits so far.", Nothing, self._check
            ),
            Tool(
                "run_python", "Run a short script that may import the package.", Script, self._run
            ),
        ]

    def refusal(self, path: str) -> BadReply:
        if path.startswith("tests/"):
            return BadReply(f"You may not change {path}. If a test is wrong, dispute it.")
        return BadReply(f"You may not change {path}, only {', '.join(self.editable)}.")

    def _text(self, path: str) -> str:
        if path not in self.draft.files:
            raise BadReply(f"There is no {path}. The files are: {', '.join(self.draft.files)}.")
        return text_of(self.draft.files, path)

    async def _read(self, call: Read) -> str:
        text = "\n".join(self._text(call.path).splitlines()[call.first_line - 1 :])
        if len(text) <= OUTPUT_CHARS:
            return text
        shown = text[:OUTPUT_CHARS].splitlines()[:-1]
        return "\n".join([*shown, f"[goes on at line {call.first_line + len(shown)}]"])

    async def _grep(self, call: Search) -> str:
        found = [
            f"{path}:{number}: {line.strip()[:200]}"
            for path in self.draft.files
            for number, line in enumerate(self._text(path).splitlines(), 1)
            if call.text.lower() in line.lower()
        ]
        return "\n".join(found[:MATCHES]) or "No line holds that text."

    async def _look_up(self, call: Search) -> str:
        document = await self.context.document()
        passages, wanted = Passages(document), call.text.strip("[] ")
        found = passages.around([wanted]) if wanted in document.by_id else None
        found = found or passages.search(call.text, PASSAGES)
        return shorten(with_ids(found), OUTPUT_CHARS) or "Nothing matches."

    async def _edit(self, call: Edit) -> str:
        if call.path not in self.editable:
            raise self.refusal(call.path)
        text = replaced(self._text(call.path), call.search, call.replace)
        self.draft = self.draft.with_files({call.path: encoded(text)})
        return "Edited."

    async def _check(self, _: Nothing) -> str:
        return describe(await diagnose(self.context, self.draft.files))

    async def _run(self, call: Script) -> str:
        runtime = await self.context.runtime()
        if runtime is None:
            raise BadReply("Code cannot be run here.")
        sandbox, environment = runtime
        files = runnable(self.context.inputs, self.draft.files) | {"script.py": encoded(call.code)}
        with laid_out(files) as folder:
            ran = await sandbox.run(
                [str(environment.python), "script.py"],
                folder=folder,
                read=environment.read,
                env={"PYTHONPATH": "src"},
                timeout=SECONDS,
            )
        ending = "It took too long." if ran.timed_out else f"Exit code {ran.code}."
        return f"{shorten(ran.output.replace(f'{folder}/', ''), OUTPUT_CHARS // 3)}\n{ending}"
