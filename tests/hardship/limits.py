"""Tries each limit of agent(1) at its very edge, with memory and processor time capped.

"NAME, at" must work, and "NAME, over" must be refused in words that name the limit. In both, no
process may have held more than so many copies of the input, beyond what it needs to start.
"""

import collections
import functools
import json
import os
import re
import subprocess

from rig import KIB, MIB, calls, line, main, read, write

BASE, ADDRESS_SPACE, SECONDS = 32 * MIB, 2048 * MIB, 30
SANITIZED = "ASAN_OPTIONS" in os.environ and "/sanitize/" in os.environ["PATH"]

# make(scene, size) leaves the input. command is for a shell; works is in its output if it did.
Limit = collections.namedtuple("Limit", "most words make command works copies")


def pad(path, size, head="", unit="x", tail=""):
    """A file of exactly that size, made in pieces so that our own memory does not count."""
    count, rest = divmod(size - len(head) - len(tail), len(unit))
    write(path, head)
    for done in range(0, count, 64 * KIB):
        write(path, unit * min(64 * KIB, count - done), "a")
    write(path, " " * rest + tail, "a")


def record(head, unit="x", tail='"}'):
    return lambda scene, size: pad("in", size + 1, head, unit, tail + "\n")


def nested(form, path="in"):
    def make(scene, depth):
        inner = depth - form.count("{")
        write(path.replace("CONFIG", scene.config_file), form % ("[" * inner + "]" * inner) + "\n")
    return make


def padded(path, head, unit, tail=""):
    return lambda scene, size: pad(path.replace("~", scene.home), size, head, unit, tail)


def aliases(scene, size):
    """A small file that stands for a little under or over the limit."""
    count = 62 if size <= 4 * MIB else 65
    write(scene.config_file, f"env:\n  pass: [&a {'X' * 64 * KIB}{', *a' * count}]\nmodel: fine\n")


def deep_call(scene, depth):
    """As it lies in the reply: in the record, its content, a block and the input."""
    scene.model(calls(("ls", '{"x":' + "[" * (depth - 4) + "]" * (depth - 4) + "}")),
                {"text": "fine", "times": -1})


def prompt(scene, size):
    pad("in", size - KIB if size <= 64 * MIB else size, unit="a word ")


def body(scene, size):
    pad("in", size, '{"x":"', tail='"}')


USER, OTHER = '{"type":"user","text":"', '{"type":"other","x":"'
CONFIG, SKILL = "~/.config/agent/config.yaml", "~/.config/agent/skills/big/SKILL.md"
GET = "env -u AGENT_MODEL agent config get model"
EDIT = "agent-tool edit path=in old_text=needle new_text=thread"
POST = ("coproc agent-serve --port 0; read -r said <&${COPROC[0]}; "
        "curl -s --data-binary @in -H 'Content-Type: application/json' "
        "\"$(grep -o 'http://127[^ ]*' <<<$said | sed 's|/$||')/sessions\"; kill $!; wait")
RECORD = functools.partial(Limit, 64 * MIB, "64 MiB")
NESTING = functools.partial(Limit, 128, "128")
TEXT = functools.partial(Limit, 4 * MIB, "4 MiB")
LIMITS = {
    **{f"record, {program}": RECORD(record(OTHER), f"{program} <in | cut -c-200", '"other"', 2)
       for program in ("agent-hook", "agent-tool", "agent-mcp")},
    "record, agent-loop": RECORD(record(OTHER), "agent-loop <in && echo fine", "fine", 1),
    "record, stored": RECORD(
        lambda scene, size: record(USER)(scene, size - KIB if size <= 64 * MIB else size),
        "agent-session new s && agent-session append s <in | cut -c-200 && agent-session context s"
        " | cut -c-20", '"user"', 3),
    "record of many values": RECORD(
        record('{"type":"tool_call","id":"1","name":"ls","input":{"x":[', "0,", "0]}}"),
        "agent-tool <in | cut -c-200", "tool_result", 3),
    "record without end": RECORD(
        lambda scene, size: os.symlink("/dev/zero" if size > 64 * MIB else "/dev/null", "in"),
        "agent-hook <in && echo fine", "fine", 1),
    "prompt": RECORD(prompt, "agent -p <in && agent -n -c -p again",
                     "fine\nfine", 4),
    "nesting, record": NESTING(nested('{"type":"other","x":%s}'), "agent-hook <in", "other", 0),
    "nesting, config": NESTING(nested("{x: %s}", "CONFIG"), GET, "unknown key", 0),
    "nesting, schema": NESTING(nested('{"const":%s}'), "echo | agent-loop --schema in; "
                               "echo '{\"type\":\"sync\"}' | agent-loop --schema in", "synced", 0),
    "nesting, call": NESTING(deep_call, "agent -n -p go --output ndjson | grep '\"tool_result\",'"
                             " && agent -n -c -p again", "fine", 0),
    "config": TEXT(padded(CONFIG, "model: fine\n", "# a remark\n"), GET, "fine", 4),
    "config of many values": TEXT(padded(CONFIG, "model: fine\nenv:\n  pass:\n", "  - AB\n"), GET,
                                  "fine", 32),
    "config with aliases": TEXT(aliases, GET, "fine", 4),
    "skill": TEXT(padded(SKILL, "---\nname: big\ndescription: fine\n---\n", "a line\n"),
                  "agent-tool prompt", "fine", 4),
    "context file": TEXT(padded("AGENTS.md", "fine\n", "a line\n"),
                         "agent-tool prompt | grep -o fine", "fine", 4),
    "edit": Limit(256 * MIB, "256 MiB", padded("in", "", "a line\n", "needle\n"), EDIT,
                  "Edited", 2),
    "edit of one line": Limit(256 * MIB, "256 MiB", padded("in", "", "x", "needle"), EDIT,
                              "Edited", 2),
    "edit that misses": Limit(256 * MIB, "256 MiB", padded("in", "", "a line\n"), EDIT,
                              "not found", 2),
    "edit everywhere": Limit(256 * MIB, "256 MiB", padded("in", "", "a long line's needle\n"),
                             EDIT + " all=true", "Edited", 4),
    "request body": Limit(10 * MIB, "10 MiB", body, POST, "session_id", 3),
}


def capped(scene, command, held):
    """Returns all that it printed."""
    caps = [f"--cpu={SECONDS}"] + [f"--as={ADDRESS_SPACE}"] * (not SANITIZED)
    with open(f"{scene.root}/said", "wb") as said:
        shell = subprocess.Popen(["prlimit", *caps, "bash", "-c", command], stdout=said,
                                 stderr=said, stdin=subprocess.DEVNULL)
    used = os.wait4(shell.pid, 0)[2]
    shell.returncode = 0
    cost = f"{used.ru_maxrss // KIB} MiB, {used.ru_utime + used.ru_stime:.2f} s"
    assert SANITIZED or used.ru_maxrss * KIB <= BASE + held, f"too dear: {cost}"
    return read(f"{scene.root}/said"), cost


def approach(limit, excess, scene):
    scene.model({"text": "fine", "times": -1})
    limit.make(scene, limit.most + excess)
    said, cost = capped(scene, limit.command, limit.copies * limit.most)
    refused = re.search(f"limit of {limit.words}", said)
    assert refused if excess else limit.works in said and not refused, said[-400:]
    return cost


def print_much(command, is_cut, spilled, scene):
    write("in", line({"type": "tool_call", "id": "1", "name": "bash",
                      "input": {"command": command}}))
    said, cost = capped(scene, "agent-tool <in | grep '\"tool_result\"'", 0)
    result = json.loads(said)
    spill = result["details"].get("spill")
    assert bool(spill) == is_cut, result["content"][-300:]
    if spill:
        status = os.stat(spill)
        os.unlink(spill)
        assert (status.st_size, status.st_mode & 0o77) == (spilled, 0) and spill in said, status
    assert result["content"].count("\n") <= 2000 and len(result["content"]) <= 50 * KIB
    return cost


def resume_long_session(scene):
    scene.model({"text": "fine"})
    scene.run("agent-session", "new", "s")
    for _ in range(512):
        write(scene.session_file("s"), line({"type": "user", "text": "x" * KIB}) * KIB, "a")
    scene.run("agent-session", "append", "s",
              input=line({"type": "compaction", "summary": "short", "kept": 2}))
    said, cost = capped(scene, "agent -n -p again --session s", 0)
    assert said == "fine\n", said
    return cost


def bytes_of(count):
    return f"yes {'x' * 63} | head -c {count}"


OUTPUTS = {"lines, under": ("yes | head -1900", False, 0),
           "lines, over": ("yes | head -2001", True, 4002),
           "bytes, under": (bytes_of(47 * KIB), False, 0),
           "bytes, over": (bytes_of(50 * KIB + 1), True, 50 * KIB + 1),
           "spill, at": (bytes_of(32 * MIB), True, 32 * MIB),
           "spill, over": (bytes_of(1024 * MIB), True, 32 * MIB)}
main({**{f"{name}, {side}": functools.partial(approach, limit, excess)
         for name, limit in LIMITS.items() for excess, side in enumerate(("at", "over"))},
      **{f"result {name}": functools.partial(print_much, *row) for name, row in OUTPUTS.items()},
      "session of 512 MiB": resume_long_session}, jobs=2)
