"""An MCP client of the dvv world on real desktops, whose calls may overlap."""
import itertools
import json

from desktops import PASSWORD
from program import reference_plan
from serving import Server, call, initialize

# DeskVNC's published loop, without the close that the scenario adds.
LOOP = reference_plan("dvv/loop")[:-1]


def environment(folder):
    return {"DESKPROOF_PASSWORD": PASSWORD, "DESKPROOF_LEASE_DIR": str(folder / "leases")}


def targets(**urls):
    return [word for name, url in urls.items() for word in ("--target", f"{name}={url}")]


class Agent(Server):
    def __init__(self, deskproof, *args):
        super().__init__(deskproof, "--world", "dvv", *args, env=environment(deskproof.folder))
        self.ids = itertools.count(1)
        self.replies = {}
        self.ask(initialize())

    def begin(self, tool, host=None, **arguments):
        """Sends a call, and gives its id."""
        if host:
            arguments["limbId"] = f"limb-{host}"
        number = next(self.ids)
        self.write(json.dumps(call(f"dvv_{tool}", arguments, number)) + "\n")
        return number

    def reply(self, number):
        while number not in self.replies:
            message = json.loads(self.process.stdout.readline())
            self.replies[message["id"]] = message
        return self.replies.pop(number)

    def result(self, number):
        reply = self.reply(number)
        assert "result" in reply, reply
        return reply["result"]["structuredContent"]

    def __call__(self, tool, host=None, code=None, **arguments):
        """Makes a call, and asserts that it is refused with `code`, or not at all."""
        result = self.result(self.begin(tool, host, **arguments))
        assert result.get("code") == code, result
        return result

    def take_up(self, *hosts):
        """Opens the hosts, takes their leases and looks at them."""
        for host in hosts:
            self("open", hostId=host, perceive=True)
        for host in hosts:
            assert self("wait", host, until="connected", timeoutMs=25000)["settled"]
            self("control", host, action="acquire")
            self("screen", host, scale=0.25)

    def leave(self, code=0):
        """Ends the run, and gives what was said of it."""
        self.process.stdin.close()
        said = self.process.stderr.read()
        assert self.process.wait(60) == code, said
        return said
