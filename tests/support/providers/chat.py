"""Providers in OpenAI's chat format, each with its own rules."""

from itertools import pairwise

from tests.support.model_server import Handler, Reply


class DeepSeek(Handler):
    def refusal(self, request):
        said = [message for message in request.messages if message["role"] == "assistant"]
        if request.tools and not all(message.get("reasoning_content") for message in said):
            text = "The `reasoning_content` in the thinking mode must be passed back to the API."
            return Reply(text, status=400)
        if request.body.get("response_format", {}).get("type") == "json_schema":
            return Reply("This response_format type is unavailable now", status=400)
        return None


class Mistral(Handler):
    def refusal(self, request):
        if ("tool", "user") in pairwise(message["role"] for message in request.messages):
            return Reply("Unexpected role 'user' after role 'tool'", status=400)
        return None

    def error_body(self, reply):
        return {"object": "error", "message": reply.text, "type": "invalid_request_message_order"}


class Groq(Handler):
    """On the free plan. Its tokenizer counts more than Paperlathe's estimate does."""

    def refusal(self, request):
        if any("reasoning_content" in message for message in request.messages):
            return Reply("'messages.2' : property 'reasoning_content' is unsupported", status=400)
        cap = request.body.get("max_tokens") or request.body["max_completion_tokens"]
        if (requested := len(request.text) // 3 + cap) > 8000:
            return Reply(
                f"Request too large for model `{request.model}` in organization `org_1` service "
                "tier `on_demand` on tokens per minute (TPM): Limit 8000, Requested "
                f"{requested}, please reduce your message size and try again.",
                status=413,
            )
        return None


class AzureReasoning(Handler):
    def refusal(self, request):
        if "/openai/deployments/" not in self.path:
            return Reply("Resource not found", status=404)
        if "max_tokens" in request.body:
            return Reply(
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead.",
                status=400,
            )
        return None


class OpenRouter(Handler):
    """Charges 2 dollars for a million tokens in and 10 for a million out, and reports it."""

    def _chunk(self, **fields):
        if usage := fields.get("usage"):
            usage["cost"] = (2 * usage["prompt_tokens"] + 10 * usage["completion_tokens"]) / 1e6
        super()._chunk(**fields)


class XAI(Handler):
    def error_body(self, reply):
        return {"code": "Some resource has been exhausted", "error": reply.text}
