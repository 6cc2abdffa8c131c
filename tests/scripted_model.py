"""A model's server on loopback that follows a script, in OpenAI's shape or Anthropic's."""
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from program import ENV, reference_plan

KEY = "sk-dummy/0123456789abcdef"
SHAPES = ["openai", "anthropic"]
HANG_UP = object()
# Whoever runs the tests may have real keys and addresses.
for name in list(ENV):
    if name.startswith(("OPENAI_", "OPENROUTER_", "ANTHROPIC_", "GEMINI_", "HOSTED_VLLM_",
                        "URIRUN_", "LLM_")) or name.lower().endswith("_proxy"):
        del ENV[name]


@dataclass
class Raw:
    """An answer that is sent as it is."""
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Say:
    """A reply in the shape that was asked for. Calls are (name, arguments)."""
    text: str = None
    calls: list = ()
    stop: str = None

    def body(self, path, turn):
        calls = [(f"id{turn}_{i}", *call) for i, call in enumerate(self.calls)]
        if "/messages" in path:
            blocks = [{"type": "text", "text": self.text}] if self.text else []
            blocks += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls]
            return {"content": blocks, "stop_reason": self.stop or "end_turn",
                    "usage": {"input_tokens": 70, "cache_creation_input_tokens": 10,
                              "cache_read_input_tokens": 20, "output_tokens": 5}}
        message = {"role": "assistant", "content": self.text}
        if calls:
            message["tool_calls"] = [
                tool_call(n, a if isinstance(a, str) else json.dumps(a), id=i) for i, n, a in calls]
        return completion(message, self.stop or "stop",
                          usage={"prompt_tokens": 100, "completion_tokens": 5,
                                 "prompt_tokens_details": {"cached_tokens": 20}})


def tool_call(name, arguments, **fields):
    return {"type": "function", "function": {"name": name, "arguments": arguments}, **fields}


def completion(message, stop="stop", **fields):
    return {"choices": [{"message": message, "finish_reason": stop}], **fields}


def good_plan(scenario="vm/finance"):
    return Say(f"Here it is:\n```json\n{json.dumps(reference_plan(scenario))}\n```")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = self.server.answer_to(self)
        if answer is HANG_UP:
            return
        if isinstance(answer, Say):
            answer = answer.body(self.path, len(self.body["messages"]))
        if not isinstance(answer, Raw):
            answer = Raw(200, answer)
        data = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        for header in {"Content-Length": len(data), **answer.headers}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, deskproof):
        super().__init__(("127.0.0.1", 0), Handler)
        self.deskproof = deskproof
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.script()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *answers):
        """The last answer repeats. One that is a function is called with the request."""
        self.answers = answers
        self.requests = []

    def answer_to(self, request):
        with self.lock:
            answer = self.answers[min(len(self.requests), len(self.answers) - 1)]
            self.requests.append(request)
        return answer(request) if callable(answer) else answer

    def command(self, *args, shape="openai", scenario="vm/finance"):
        return ["run", "--llm", "--model", f"{shape}/m", "--base-url", self.url, "--jobs", "1",
                *(["--scenario", scenario] if scenario else []), *args]

    def run(self, *args, shape="openai", scenario="vm/finance", code=0, as_json=True):
        run = self.deskproof.json if as_json else self.deskproof
        return run(*self.command(*args, shape=shape, scenario=scenario), code=code,
                   env={f"{shape.upper()}_API_KEY": KEY})

    def result(self, *args, **options):
        (only,) = self.run(*args, **options)["results"]
        return only

    def messages(self, index=-1):
        return self.requests[index].body["messages"]
