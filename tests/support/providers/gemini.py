"""Google's generateContent API, for text. `finish` is one of its own reasons."""

import json

from tests.support.model_server import Handler, Reply, Request


class Gemini(Handler):
    def read(self, body):
        messages = [{"role": turn["role"], "content": turn["parts"]} for turn in body["contents"]]
        request = Request(self.headers, {"model": self.path, "messages": messages})
        request.body = body
        return request

    def refusal(self, request):
        if ":streamGenerateContent" not in self.path:
            return Reply("Method not found.", status=404)
        return None

    def error_body(self, reply):
        status = "RESOURCE_EXHAUSTED" if reply.status == 429 else "INVALID_ARGUMENT"
        return {"error": {"code": reply.status, "message": reply.text, "status": status}}

    def _stream(self, request, reply):
        self._begin(200, "text/event-stream")
        usage = {"promptTokenCount": 30, "candidatesTokenCount": 4, "totalTokenCount": 34}
        for event in (
            {"candidates": [{"content": {"role": "model", "parts": [{"text": reply.text}]}}]},
            {"candidates": [{"finishReason": reply.finish or "STOP"}], "usageMetadata": usage},
        ):
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
