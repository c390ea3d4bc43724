"""What a job means to do: the requirements, and the modules or research tasks that meet them."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from paperlathe.formats import Stored, Value

RequirementKind = Literal[
    "equation",
    "algorithm",
    "architecture",
    "hyperparameter",
    "data",
    "metric",
    "baseline",
    "experiment",
    "behaviour",
]
HandEdit = Literal["checked", "unchecked"]


class Passage(Value):
    """Where the document says it."""

    blocks: list[str]
    page: int | None = None
    quote: str
    cells: list[list[str]] = []
    """For a quote from a table: the heads of its columns, then its rows with their labels."""


class Original(Value):
    """A requirement as the paper or the spec has it."""

    text: str
    source: Passage


class Requirement(Value):
    id: str
    kind: RequirementKind
    text: str
    source: Passage
    value: float | None = None
    """A hyperparameter's number, which stands in its quote."""
    values: list[float] = []
    """In place of `value`: the items of a list, or the two ends of a range."""
    requested: bool = False
    """It quotes a change that the user asked for, and not the paper."""
    departs_from: Original | None = None
    """What such a change took the place of."""
    opt_in: bool = False
    """It is a change that only a caller switches on, so the program need not run it."""

    @property
    def numbers(self) -> list[float]:
        """All that a hyperparameter states, be it one number or several."""
        return self.values if self.value is None else [self.value]


class SetAside(Value):
    """A numbered equation or an algorithm that needs no code."""

    block: str
    label: str
    reason: str


class TableCell(Value):
    """Where a table prints a number."""

    table: str
    """Its label, such as `Table 4`."""
    heads: list[str] = []
    labels: list[str] = []
    """The column heads above the cell and the row labels beside it, outermost first."""


class Claim(Value):
    """A result that the paper reports."""

    id: str
    text: str
    value: float
    source: Passage
    not_run: str | None = None
    """Why no experiment measures it; none if one does."""
    kind: Literal["number", "ordering"] = "number"
    """An ordering has no printed number. What is measured is the lead of the method that the
    paper puts ahead, and `value` is 0."""
    printed: str = ""
    """The number as the paper prints it, which shows how it was rounded."""
    cell: TableCell | None = None
    """None for a claim that a sentence makes."""
    spread: float | None = None
    spread_kind: Literal["standard_error", "standard_deviation", "interval", "unknown"] = "unknown"
    """What the paper calls its spread. An interval is the half width of a 95% one."""
    paper_runs: int | None = None
    """How many runs the paper's number is the mean of."""
    best_possible: float | None = None
    """The bound of its metric, such as 100 for an accuracy in percent."""
    beats: list[str] = []
    """The claims of the baselines that the paper shows to be worse on the same measure."""
    edited: HandEdit | None = None
    """Set if the user has edited what its verdict rests on. `checked`: in a job, where its number
    was looked up in the paper again. `unchecked`: in a repository, which has no paper."""


class Resource(Value):
    """A data set or a pretrained model that experiments need."""

    name: str
    """What `--data NAME=PATH` calls it."""
    kind: Literal["data", "model"] = "data"
    description: str = ""
    source: str = ""
    """`hf:ID`, `openml:ID` or a URL; empty if only the user can supply it."""
    files: list[str] = []
    """Patterns of the files that are wanted from a hub's repository; empty for all."""
    layout: str = ""
    """The files that the code finds there, and their format."""
    rows: int | None = None
    columns: int | None = None
    classes: int | None = None
    """The sizes that the paper states, which the files are checked against."""
    stands_in: str | None = None
    """How it differs from what the paper used; none if it is the same."""


class Reading(Value):
    """Something that the paper leaves open, and that the program can do in several ways."""

    name: str
    question: str
    options: dict[str, str]
    """What each option means, by its name."""
    default: str


class Experiment(Value):
    """What the program runs for one seed, to measure some claims."""

    name: str
    purpose: str = ""
    claims: list[str] = []
    requirements: list[str] = []
    """Those whose code its numbers come from."""
    resources: list[str] = []
    seeds: int = Field(1, ge=1, le=1000)
    """The runs that the paper's protocol takes, such as its number of random splits."""
    settings: str = ""
    """The paper's protocol in words."""
    departures: list[str] = []
    """Where even the full scale is known not to be the paper's protocol."""
    smaller_scale: str | None = None
    """What is cut down when the full scale does not fit the budget; none if nothing can be."""
    readings: list[Reading] = []
    needs_gpu: bool = False
    estimated_seconds: float | None = None
    """A guess at one full run, until a pilot has timed it."""


class Module(Value):
    name: str
    path: str
    """Its source file, relative to the repository."""
    purpose: str = ""
    depends: list[str] = []
    requirements: list[str] = []
    contract: str
    """For Python, a stub with signatures and docstrings; otherwise prose."""
    extra_files: list[str] = []
    """Other files that it owns, such as a config file or a style sheet."""
    edit: str = ""
    """In a job that starts from existing code, what to do to it. If empty, it is left alone."""
    tests: str = ""
    """In a user's own codebase, the new file that has its tests."""
    reads: list[str] = []
    """In a user's own codebase, other files that its writer is shown."""

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py")

    @property
    def import_name(self) -> str:
        return self.path.removeprefix("src/").removesuffix(".py").replace("/", ".")

    @property
    def files(self) -> list[str]:
        return [self.path, *self.extra_files]

    @property
    def test_path(self) -> str:
        return self.tests or f"tests/test_{self.name}.{'py' if self.is_python else 'json'}"

    @property
    def sharper_path(self) -> str:
        """Where the audit puts the tests that it adds."""
        return self.tests or f"tests/test_{self.name}_sharper.py"

    @property
    def contract_path(self) -> str:
        """Where an amended contract travels between steps, until the job is packaged."""
        return f"contracts/{self.name}.txt"

    @property
    def all_paths(self) -> list[str]:
        return [*self.files, self.test_path, self.sharper_path, self.contract_path]


class Host(Value):
    """A user's own codebase, to which a job adds a paper's method."""

    command: list[str] = []
    """Python's arguments for a short run of the codebase's own program that uses the method."""


class Project(Value):
    """What holds for the whole repository."""

    package: str
    summary: str
    conventions: str = ""
    """Shapes, types and rules that all modules share."""
    dependencies: list[str] = []
    """Names on the package index, each with an optional version specifier."""
    entry: str | None = None
    """The import name of the module that `python -m` starts."""
    app: str | None = None
    """A web back end's ASGI application, as `module:attribute`."""
    page: str | None = None
    """The path of a web front end's HTML page."""
    usage: str = ""
    """A few lines of Markdown for the README."""
    host: Host | None = None
    """None for a repository in Paperlathe's own layout."""


class CodePlan(Stored):
    kind: Literal["code"] = "code"
    project: Project
    requirements: list[Requirement]
    modules: list[Module]
    assumptions: list[str] = []
    open_questions: list[str] = []
    set_aside: list[SetAside] = []
    claims: list[Claim] = []
    authors: list[str] = []
    """The paper's, for its citation, each as `Family, Given` or in the printed order."""
    year: int | None = None
    resources: list[Resource] = []
    experiments: list[Experiment] = []

    def module(self, name: str) -> Module:
        return next(module for module in self.modules if module.name == name)

    def closure(self, name: str) -> list[Module]:
        """The module and all that it depends on, however indirectly, in the plan's order."""
        depends = {module.name: module.depends for module in self.modules}
        found, queue = {name}, [name]
        while queue:
            fresh = set(depends[queue.pop()]) - found
            found |= fresh
            queue += fresh
        return [module for module in self.modules if module.name in found]

    def requirements_of(self, *modules: Module) -> list[Requirement]:
        owned = {each for module in modules for each in module.requirements}
        return [requirement for requirement in self.requirements if requirement.id in owned]

    def experiments_on(self, requirement: str) -> set[str]:
        """The names of those that use its module, since their own lists may leave it out."""
        owners = (each for each in self.modules if requirement in each.requirements)
        siblings = {requirement, *(id for module in owners for id in module.requirements)}
        using = {each.name for each in self.experiments if siblings & set(each.requirements)}
        return using or {each.name for each in self.experiments}

    def has_tests(self, module: Module) -> bool:
        """A front end's files are tested together, through the module that owns the page."""
        if self.project.host:
            return bool(module.tests)
        return module.is_python or self.project.page in module.files


class ResearchTask(Value):
    name: str
    kind: Literal["research", "compute"]
    goal: str
    depends: list[str] = []


class ResearchPlan(Stored):
    kind: Literal["research"] = "research"
    title: str
    language: str
    tasks: list[ResearchTask]
    assumptions: list[str] = []
    open_questions: list[str] = []


Plan = Annotated[CodePlan | ResearchPlan, Field(discriminator="kind")]
PLAN: TypeAdapter[CodePlan | ResearchPlan] = TypeAdapter(Plan)
