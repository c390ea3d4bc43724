from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, SecretStr, StringConstraints, model_validator

from paperlathe.settings.section import Section

REPLAY = "replay:"
"""Begins the name of a model whose replies come from a recording."""

Role = Literal["planner", "coder", "tester", "reviewer", "second_reader", "researcher"]
ServerName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,24}$")]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
SchemaForm = Literal["prompt", "response_format", "both"]
_SET_BY_PAPERLATHE = {
    *("model", "messages", "tools", "tool_choice", "response_format", "n"),
    *("stream", "stream_options", "max_tokens", "max_completion_tokens", "api_key", "api_base"),
    *("max_retries", "num_retries", "fallbacks", "drop_params", "timeout"),
}


class ModelOptions(Section):
    """What the operator knows or wants of one model."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    base_model: str | None = None
    """The LiteLLM name of the model behind a deployment or an alias, for its price and limits."""
    input_price: float | None = Field(None, ge=0)
    """US dollars for a million tokens of prompt."""
    output_price: float | None = Field(None, ge=0)
    """US dollars for a million tokens of reply."""
    reasoning_effort: Effort | None = None
    """In place of the setting of that name."""
    schema_form: SchemaForm | None = None
    """How a JSON schema is sent. By default chosen from the provider."""
    params: dict[str, Any] = {}
    """Further arguments of each LiteLLM call, such as `temperature` or `extra_body`."""

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both `input_price` and `output_price`, or neither")
        if taken := sorted(self.params.keys() & _SET_BY_PAPERLATHE):
            raise ValueError(f"take `{taken[0]}` out of `params`, since Paperlathe sets it")
        return self


class McpServer(Section):
    """An MCP server whose tools the models may call."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    command: list[str] = []
    """The program and arguments of a stdio server."""
    env: dict[str, SecretStr] = {}
    """Variables for that program."""
    pass_env: list[str] = []
    """Variables of the worker that the program may see too."""
    url: Annotated[str, StringConstraints(pattern=r"^https?://")] | None = None
    """The address of a streamable HTTP server."""
    headers: dict[str, SecretStr] = {}
    """Sent with each request to that address."""
    tools: dict[Role, list[str]]
    """The tools that each role may use; `*` matches any text."""
    timeout: float = Field(60.0, gt=0)
    """Seconds for connecting, and for each call."""
    max_output: int = Field(20_000, ge=100)
    """Characters of a result that are kept."""

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command` or `url`")
        return self


class ModelSettings(Section):
    """Models"""

    model: str | None = None
    """A LiteLLM model name, or `replay:NAME_OR_DIR`. By default chosen from the provider key."""
    api_base: str | None = None
    """The model's endpoint, for a local or custom server."""
    api_key: SecretStr | None = None
    """The key for that endpoint."""
    models: list[str] = []
    """Further models that a request may pick."""
    role_models: dict[Role, str] = {}
    """Another model for a role: planner, coder, tester, reviewer, second_reader or researcher."""
    max_calls: int = Field(1000, ge=0)
    """Model calls for a job."""
    max_cost: float = Field(25.0, ge=0)
    """US dollars for a job."""
    context_window: int | None = Field(None, ge=1024)
    """Tokens of prompt and reply together. By default the model's own, or 128,000 if unknown."""
    max_output_tokens: int | None = Field(None, ge=16)
    """Tokens of one reply. By default 32,000 (8,192 if self-hosted), and more after a cut."""
    reasoning_effort: Effort | None = None
    """How hard a reasoning model thinks. By default the provider decides."""
    model_options: dict[str, ModelOptions] = {}
    """By model name: its price or base model, its effort, and further provider parameters."""
    text_tools: bool = False
    """Describe tools in the prompt, for a model that has no tool calling."""
    idle_timeout: float = Field(300.0, gt=0)
    """Seconds that a model may stay silent."""
    reasoning_timeout: float = Field(3600.0, gt=0)
    """Seconds that a model may send only keep-alives, as it does while it reasons."""
    model_patience: float = Field(600.0, ge=0)
    """Seconds for which an outage of a model that has answered before is waited out."""
    replay_delay: float = Field(0.0, ge=0)
    """Seconds that each replayed call takes, for benchmarks and fault tests."""
    mcp_servers: dict[ServerName, McpServer] = {}
    """MCP servers by name, with the tools that each role may use."""
