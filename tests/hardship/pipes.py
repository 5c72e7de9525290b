"""Closes each pipe early: a program's own streams, and those between the loop and a stage.

"FAULT: COMMAND" spoils one stream of a command. "STAGE input N" and "STAGE output N" cut that pipe
after N records, while the stage lives on.
"""

import functools
import json
import os
import re
import subprocess
import sys

from rig import PATIENCE, TESTS, calls, line, main, write

CALL = line({"type": "tool_call", "id": "1", "name": "bash", "input": {"command": "seq 99999"}})
USER = line({"type": "user", "text": "hello"})
PING = line({"jsonrpc": "2.0", "id": 1, "method": "ping"})
# Each with its stdin.
COMMANDS = {
    "agent -n -p hello": b"", "agent -n -p hello --output json": b"",
    "agent -n -p hello --output ndjson": b"", "agent --help": b"", "agent config get retries": b"",
    "agent doctor": b"", "agent-loop": USER, "agent-stream": USER, "agent-stream --text": USER,
    "agent-stream --raw": USER, "agent-tool": CALL, "agent-tool list": b"",
    "agent-tool prompt": b"", "agent-tool policy": b"", "agent-tool read path=notes": b"",
    "agent-tool bash command=ls": b"", "agent-hook": CALL, "agent-session append s": USER,
    "agent-session show s": b"", "agent-session context s": b"", "agent-session list": b"",
    "agent-session export s": b"", "agent-session search hello": b"", "agent-mcp": CALL,
    "agent-mcp serve": PING, "agent-web skill": b"",
    "agent-serve --acp": line({"jsonrpc": "2.0", "id": 1, "method": "initialize",
                               "params": {"protocolVersion": 1}}),
}


def without_reader():
    reader, writer = os.pipe()
    os.close(reader)
    return writer


def no_reader(start):
    status, said = start(stdout=without_reader())
    assert not said and status in (0, 130, 141), f"status {status}: {said}"


def full_stdout(start):
    status, said = start(stdout=os.open("/dev/full", os.O_WRONLY))
    assert status == 1 and said.count("No space left") == 1, f"status {status}: {said}"
    return said


def no_stderr(start):
    assert start(stderr=without_reader())[0] == start()[0]


def all_closed(start):
    status, _ = start(preexec_fn=lambda: os.closerange(0, 3))
    assert 0 <= status < 128, status


def spoil(fault, command, scene):
    def start(**streams):
        done = subprocess.run(command.split(), input=COMMANDS[command], timeout=PATIENCE,
                              check=False,
                              **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams})
        return done.returncode, (done.stderr or b"").decode()

    write("notes", "text\n")
    scene.model({"text": "an answer", "times": -1})
    scene.run("agent-session", "new", "s")
    scene.run("agent-session", "append", "s", input=USER)
    said = fault(start)
    scene.check_session("s")
    return said


def cut(stage, side, count, scene):
    scene.model({"match": "go on", "text": "going on"}, calls(("bash", {"command": "echo hi"})),
                calls(("ls", {})), {"text": "the end", "times": -1})
    # The shell replaces itself, so that only the stage and sed hold the ends of the pipe.
    joint = {"input": f"< <(exec sed -u {count}q)", "output": f"> >(exec sed -u {count}q)"}[side]
    server = {"command": sys.executable, "args": ["-IS", f"{TESTS}/agent-mcp/server", "current"]}
    scene.config(permissions={"deny": ["fetch"]}, mcp={"s": server},
                 stages={stage: ["bash", "-c", f"exec agent-{stage} {joint}"]})
    said = scene.run("agent", "-n", "-p", "begin", "--session-id", "s", "--output", "ndjson",
                     status=None, stderr=subprocess.DEVNULL)
    events = [json.loads(each) for each in said.splitlines()]
    told = events[-1].get("error", {}).get("message")
    assert events[-1]["type"] == "result", events[-1]
    assert not told or re.search(f"{stage}.*; ", told), told
    scene.check_nothing_left()
    write(scene.config_file, "")
    assert scene.run("agent", "-n", "-p", "go on", "--session-id", "s").endswith("going on\n")
    scene.check_session("s", events)
    return told


main({**{f"{fault.__name__.replace('_', ' ')}: {command}": functools.partial(spoil, fault, command)
         for fault in (no_reader, full_stdout, no_stderr, all_closed) for command in COMMANDS
         if (fault, command) != (full_stdout, "agent-serve --acp")},  # its peer is never a file
      **{f"{stage} {side} {count}": functools.partial(cut, stage, side, count)
         for stage in ("stream", "session", "tool", "hook", "mcp") for side in ("input", "output")
         for count in (1, 2, 3, 4, 5, 6, 8, 12, 13, 14, 15, 16, 18, 20)}})
