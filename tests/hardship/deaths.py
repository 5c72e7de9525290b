"""Signals each process in each phase of a turn, under `agent -p` and on the loop's socket.

A case is named "FRONT SIGNAL VICTIM, PHASE". The run must end by itself after a kill, and when it
is interrupted after a stop; if it fails it must say why and what to do; nothing may be left; and
the session must hold all that was shown, and go on. Under "timeout, VICTIM" nobody interrupts.
"""

import fcntl
import functools
import glob
import os
import re
import signal
import subprocess
import sys
import termios
import time

from rig import PATIENCE, TESTS, Events, calls, line, main, read, send_signal, state, until, write

# The end of its path, and which of those that have it.
VICTIMS = {
    "wrapper": ("/agent", 0),
    "loop": ("/agent-loop", 0),
    "stream": ("/agent-stream", 0),
    "session": ("/agent-session", 0),
    "hook": ("/agent-hook", 0),
    "tool": ("/agent-loop/agent-tool", 0),
    "mcp": ("/agent-mcp", 0),
    "runner's warden": ("/agent-loop/agent-tool/warden", 0),
    "runner": ("/agent-loop/agent-tool/warden/agent-tool", 0),
    "terminal's runner": ("/agent-tool/agent-tool", 0),
    "terminal's warden": ("/agent-tool/agent-tool/warden", 0),
    "term": ("/agent-term", 0),
    "child": ("/agent-loop/agent-loop", 0),
    "child's stream": ("/agent-loop/agent-loop/agent-stream", 0),
}
STAGES = ("wrapper", "loop", "stream", "session", "hook", "tool", "mcp")

# What starts every kind of process, and a job that tries to outlast them.
WAKE_ALL = calls(("bash", {"command": "setsid sleep 300 >/dev/null 2>&1 &"}),
                 ("terminal", {"command": "true"}),
                 ("mcp_call", {"server": "s", "tool": "echo", "arguments": {"text": "x"}}))
WAITS = "touch reached; until [ -e go ]; do sleep 0.02; done"
HELD = {"text": "one two three four", "pieces": 4, "until": "go"}


class Phase:
    """Holds a run at one point. replies follow the one that wakes all, if wakes."""

    replies, settings, wakes, has_child = [], {}, True, False

    def __init__(self, scene):
        self.scene = scene

    def prepare(self):
        pass

    def reach(self, _front):
        until("the phase", lambda: os.path.exists("reached"))

    def let_others_go(self, victim):
        """Ends a hold that an interrupt is not meant to get past."""

    def release(self, _front):
        write("go", "")


class Starting(Phase):
    wakes = False
    settings = {"stages": {"tool": ["sh", "-c", f"{WAITS}; exec agent-tool"]}}

    def reach(self, front):
        super().reach(front)
        until("the stages", lambda: find(self.scene, "mcp"))


class RequestSent(Phase):
    replies = [{**HELD, "hold": 0}]

    def reach(self, _front):
        until("the request", lambda: len(self.scene.requests()) >= 3)


class MidStream(Phase):
    replies = [{**HELD, "hold": 3}]

    def reach(self, front):
        assert front.events.wait("text_delta")


class Storing(MidStream):
    def reach(self, front):
        super().reach(front)
        self.session = find(self.scene, "session")
        os.kill(self.session, signal.SIGSTOP)
        until("the stop", lambda: state(self.session) == "T")
        write("go", "")
        with open(f"/proc/{self.session}/fd/0", "rb") as pipe:
            until("the record", lambda: any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4))))

    def let_others_go(self, victim):
        if victim != self.session:
            self.release(None)

    def release(self, _front):
        send_signal(self.session, signal.SIGCONT)


class InHook(Phase):
    replies = [calls(("ls", {}))]

    def prepare(self):
        script = f"{self.scene.home}/hook"
        write(script, f"#!/bin/sh\ncd {self.scene.work}; {WAITS}\n")
        os.chmod(script, 0o700)
        self.settings = {"hooks": {"tool_execution_start": [{"matcher": "ls", "command": script}]}}


class AtQuestion(Phase):
    replies = [calls(("bash", {"command": "true", "allow_host": ["127.0.0.1:9"]}))]

    def reach(self, front):
        self.question = front.events.wait("question")

    def release(self, front):
        front.send({"type": "answer", "id": self.question["id"], "decision": "deny"})


class Checkpoint(MidStream):
    """The one at the end of the run. Its folder is locked, as by another agent."""

    def reach(self, front):
        super().reach(front)
        self.lock = os.open(glob.glob(f"{self.scene.state}/checkpoints/*/")[0], os.O_RDONLY)
        fcntl.flock(self.lock, fcntl.LOCK_EX)
        write("go", "")
        tool = find(self.scene, "tool")
        until("the tool stage", lambda: re.search(rf"-> FLOCK .* {tool} ", read("/proc/locks")))

    def release(self, _front):
        fcntl.flock(self.lock, fcntl.LOCK_UN)


class ToolRunning(Phase):
    replies = [calls(("bash", {"command": WAITS}))]


class TerminalRunning(Phase):
    replies = [calls(("terminal", {"command": WAITS, "timeout": 300}))]


class ChildRunning(Phase):
    has_child = True
    replies = [calls(("spawn_agent", {"task": "work"})), calls(("bash", {"command": WAITS}))]


class Compacting(Phase):
    replies = [calls(("ls", {}), usage={"input": 99000}),
               {**HELD, "hold": 0, "match": "Summarize this conversation"}]

    def reach(self, _front):
        until("the request", lambda: len(self.scene.requests()) >= 4)


class Idle(Phase):
    def reach(self, front):
        front.finish()


PHASES = {"starting": Starting, "request sent": RequestSent, "mid-stream": MidStream,
          "storing": Storing, "in a hook": InHook, "at a question": AtQuestion,
          "checkpoint": Checkpoint, "tool running": ToolRunning,
          "terminal running": TerminalRunning, "child running": ChildRunning,
          "compacting": Compacting, "idle": Idle}


class Print:
    def __init__(self, scene):
        self.errors = f"{scene.root}/stderr"
        with open(self.errors, "wb") as errors:
            self.top = subprocess.Popen(["agent", "-n", "-p", "begin", "--session", "s", "--output",
                                         "ndjson"], stdout=subprocess.PIPE, stderr=errors,
                                        start_new_session=True)
        self.events = Events(self.top.stdout.fileno())

    def interrupt(self):
        self.top.send_signal(signal.SIGINT)

    def finish(self):
        self.events.wait()
        self.top.wait(PATIENCE)

    def leave(self):
        return read(self.errors)


class Socket:
    def __init__(self, scene):
        self.top = subprocess.Popen("agent-loop", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                                    start_new_session=True)
        self.top.stdin.write(line({"type": "configure", "can_ask": True, "linger": True,
                                   "open": {"mode": "resume", "id": "s"}}))
        self.top.stdin.flush()
        self.link = scene.connect("s")
        self.events = Events(self.link.fileno())
        self.send({"type": "user", "text": "begin"})

    def send(self, record):
        try:
            self.link.sendall(line(record))
        except OSError:
            pass  # it is the loop that was killed

    def interrupt(self):
        self.send({"type": "cancel"})

    def finish(self):
        if self.events.seen[-1:] == [] or self.events.seen[-1]["type"] != "result":
            self.events.wait("result")

    def check_it_works(self):
        self.send({"type": "user", "text": "wake all"})
        start = len(self.events.seen)
        result = self.events.wait("result")
        failures = [each for each in self.events.seen[start:]
                    if each["type"] == "tool_result" and each["is_error"]
                    and "interrupted" not in each["content"]]
        assert not result["is_error"] and not failures, f"afterwards: {failures or result}"

    def leave(self):
        self.send({"type": "quit"})
        self.events.wait()
        self.top.wait(PATIENCE)
        return "\n".join(each["message"] for each in self.events.seen if "message" in each)


def find(scene, victim):
    ending, number = VICTIMS[victim]
    found = sorted((each.path.count("/"), at, each.pid) for at, each in enumerate(scene.processes())
                   if each.path.endswith(ending)
                   or (victim == "tool" and each.path.endswith("/agent-loop/sh")))
    return found[number][2] if number < len(found) else None


def strike(front_kind, number, victim, phase_kind, scene):
    phase = phase_kind(scene)
    phase.prepare()
    scene.model({"text": "hi"}, {"match": "go on", "text": "going on"},
                {"match": "wake all", **WAKE_ALL}, *[WAKE_ALL] * phase.wakes, *phase.replies,
                {"text": "the end", "times": -1, "pieces": 1})
    scene.run("agent", "-n", "-p", "hello", "--session-id", "s")
    server = {"command": sys.executable, "args": ["-IS", f"{TESTS}/agent-mcp/server", "current"]}
    scene.config(context_window=100000, permissions={"deny": ["fetch"]}, mcp={"s": server},
                 **phase.settings)
    front = front_kind(scene)
    phase.reach(front)
    pid = until(victim, lambda: find(scene, victim))
    os.kill(pid, number)
    if number != signal.SIGTERM:  # which may be taken as a wish to wind up
        until("the signal", lambda: state(pid) in "TZ")
    if number != signal.SIGSTOP:
        phase.release(front)
    else:
        phase.let_others_go(pid)
        front.interrupt()
    front.finish()
    results = [each for each in front.events.seen if each["type"] == "result"]
    if front_kind is Socket and victim != "loop" and number != signal.SIGSTOP:
        write("go", "")
        until("its end", lambda: state(pid) == "Z")
        if (victim, phase_kind) == ("mcp", Starting):
            front.send({"type": "reload"})
        front.check_it_works()
    said = front.leave()
    if front.top.pid != pid or (number == signal.SIGTERM and phase.wakes):
        assert len(results) == 1, f"results: {results}"
    if front.top.pid != pid and number == signal.SIGKILL and results[0]["is_error"]:
        assert re.search(rf"{victim}.*; ", results[0]["error"]["message"]), results[0]["error"]
    if victim == "term":
        send_signal(pid, signal.SIGCONT)  # it is the user's service, and no agent's to end
    scene.check_nothing_left()
    write(scene.config_file, "")
    assert scene.run("agent", "-n", "-p", "go on", "--session", "s").endswith("going on\n")
    scene.check_session("s", front.events.seen)
    return [said] + [each["content"] for each in front.events.seen
                     if each["type"] == "tool_result" and each["is_error"]]


def outwait(victim, reply, settings, told, scene):
    scene.model(*reply, {"text": "the end", "times": -1})
    scene.config(**settings)
    scene.run("agent-session", "new", "s")
    front = Print(scene)
    until("the call", lambda: os.path.exists("reached"))
    os.kill(until(victim, lambda: find(scene, victim)), signal.SIGSTOP)
    front.finish()
    said = [each["content"] for each in front.events.seen if each["type"] == "tool_result"]
    assert front.top.returncode == 0 and told in said[0], said
    return said


TIMEOUTS = {
    "runner": ([calls(("bash", {"command": WAITS, "timeout": 2}))], {}, "past its timeout"),
    "child": (ChildRunning.replies, {"subagent_timeout": 2}, "time limit"),
    "tool": (ToolRunning.replies, {"stages": {"tool": ["agent-tool"]}, "stage_timeout": 1},
             "not answered"),
}


def outlast_failure(scene):
    """The reply breaks off while the disk is slower than the grace that a stage has to stop."""
    scene.model({**HELD, "hold": 3})
    scene.config(retries=0)
    scene.run("agent-session", "new", "s")
    front = Print(scene)
    front.events.wait("text_delta")
    session = find(scene, "session")
    os.kill(session, signal.SIGSTOP)
    os.kill(*scene.ours, signal.SIGKILL)
    time.sleep(5)
    send_signal(session, signal.SIGCONT)
    front.finish()
    assert scene.check_session("s")[-1]["type"] == "assistant"


def is_possible(front, number, victim, phase):
    top = "wrapper" if front is Print else "loop"
    return not ((victim == "wrapper" and front is Socket)
                or (victim == top and number == signal.SIGSTOP)  # nobody would hear the interrupt
                or (phase in (AtQuestion, Idle) and front is Print)
                or (phase in (Storing, Checkpoint) and front is Print and victim == "stream")
                or (victim not in STAGES and not phase.wakes)
                or (victim.startswith("child") and not phase.has_child))


main({**{f"{front.__name__.lower()} {number.name[3:].lower()} {victim}, {name}":
         functools.partial(strike, front, number, victim, phase)
         for front in (Print, Socket) for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP)
         for name, phase in PHASES.items() for victim in VICTIMS
         if is_possible(front, number, victim, phase)},
      **{f"timeout, {victim}": functools.partial(outwait, victim, *row)
         for victim, row in TIMEOUTS.items()},
      "slow disk": outlast_failure}, jobs=12)
