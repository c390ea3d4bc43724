"""OpenAI's Responses API, which gives its reasoning back encrypted only on request."""

import json

from tests.support.model_server import Handler, Reply, Request


class Responses(Handler):
    def read(self, body):
        messages = [item for item in body.get("input", []) if "role" in item]
        tools = [{"function": tool} for tool in body.get("tools", [])]
        request = Request(self.headers, body | {"messages": messages or [{}], "tools": tools})
        request.body = body
        return request

    def refusal(self, request):
        if not self.path.endswith("/responses"):
            return Reply("Function tools are not supported in /v1/chat/completions", status=400)
        items = request.body["input"]
        for item, following in zip(items, [*items[1:], {}], strict=True):
            if item.get("type") != "reasoning":
                continue
            if request.body.get("store") is False and not item.get("encrypted_content"):
                return Reply("Items are not persisted when `store` is set to false.", status=404)
            if item.get("encrypted_content") != f"sealed-{item['id']}":
                return Reply("The encrypted content could not be verified.", status=400)
            if following.get("type") != "function_call" and following.get("role") != "assistant":
                return Reply("Item was provided without its required following item.", status=400)
        return None

    def _stream(self, request, reply):
        self._begin(200, "text/event-stream")
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": request.model}
        self._event("created", response=response | {"output": []})
        output = [{"type": "reasoning", "id": f"rs_{request.turn}", "summary": []}]
        if "reasoning.encrypted_content" in request.body.get("include", []):
            output[0]["encrypted_content"] = f"sealed-rs_{request.turn}"
        for index, (name, arguments) in enumerate(reply.tool_calls):
            ids = {"id": f"fc_{request.turn}_{index}", "call_id": f"call_{request.turn}_{index}"}
            call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
            output.append(ids | call)
        if reply.text:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            output.append({"type": "message", "id": "m", "role": "assistant", "content": content})
        for index, item in enumerate(output):
            place = {"output_index": index, "item_id": item["id"]}
            empty = {"arguments": ""} if "arguments" in item else {}
            self._event("output_item.added", output_index=index, item=item | empty)
            if item["type"] == "function_call":
                self._event("function_call_arguments.delta", **place, delta=item["arguments"])
            if item["type"] == "message":
                self._event("output_text.delta", **place, content_index=0, delta=reply.text)
            self._event("output_item.done", output_index=index, item=item)
        usage = {"input_tokens": 30, "output_tokens": 4, "total_tokens": 34}
        whole = {"status": "completed", "output": output, "usage": usage}
        self._event("completed", response=response | whole)

    def _event(self, kind, **fields):
        event = {"type": f"response.{kind}"} | fields
        self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
