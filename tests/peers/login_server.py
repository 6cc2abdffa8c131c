"""An MCP server on stdio with a log-in. It adds the arguments of each call to the file `calls`."""
import json
import os
import sys
from urllib.parse import quote

LOGIN = {"type": "object", "properties": {"password": {"pattern": "^[^[]", "maxLength": 24}}}
TOOLS = [{"name": name, "inputSchema": LOGIN if name == "login" else {"type": "object"}}
         for name in ("login", "write", "read", "env", "mint")]
notes = []


def call(name, arguments):
    with open("calls", "a") as log:
        print(json.dumps([name, arguments]), file=log)
    if name == "login":
        return {"ok": str(arguments["password"]) == sys.argv[1], "got": arguments,
                "said": f"you sent {arguments['password']}"}
    if name == "write":
        notes.append(arguments["text"])
    if name == "env":
        value = os.environ[arguments["name"]]
        return {"value": value, "url": f"db://u:{quote(value, safe='')}@host"}
    return {"token": f"session-token-{os.getpid()}"} if name == "mint" else {"notes": notes}


for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params", {})
    result = {"protocolVersion": params.get("protocolVersion"), "tools": TOOLS}
    if request["method"] == "tools/call":
        data = call(params["name"], params.get("arguments", {}))
        result = {"content": [{"type": "text", "text": json.dumps(data)}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
