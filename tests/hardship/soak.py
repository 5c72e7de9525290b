"""Works one session for 10,000 turns, and 100 agents at once in one HOME, and prints what each
kind of process holds as they go. Memory, descriptors and processor time a turn must stay flat.
"""

import collections
import functools
import glob
import os
import re
import subprocess
import sys
import time
import uuid

from rig import TESTS, Events, calls, descendants, line, main, read, write

SLACK_KIB = 256
WARDEN_SLACK_FDS = 64  # it looks for the sockets that tools have closed only once in so many
PROMPT = [
    calls(("read", {"path": "source"}), ("ls", {}), text="Looking.", thinking="Where to begin?"),
    calls(("todo", {"op": "set", "tasks": ["change it", "check it"]})),
    calls(("bash", {"command": "echo $RANDOM >>log; seq 200"})),
    calls(("write", {"path": "made", "content": "before\n" * 50})),
    calls(("edit", {"path": "made", "old_text": "before", "new_text": "after", "all": True})),
    calls(("grep", {"pattern": "line 7"}), ("read", {"path": "missing"})),
    calls(("mcp_call", {"server": "s", "tool": "echo", "arguments": {"text": "x"}})),
    calls(("todo", {"op": "clear"}), ("spawn_agent", {"task": "answer"})),  # its reply is a turn
    {"text": "All done. " * 50, "pieces": 50},
]
TURNS = len(PROMPT) + 1


class Agent:
    def __init__(self, folder, session):
        write(f"{folder}/source", "".join(f"line {number}\n" for number in range(400)))
        self.loop = subprocess.Popen("agent-loop", cwd=folder, stdin=subprocess.PIPE,
                                     stdout=subprocess.PIPE, bufsize=0)
        self.events = Events(self.loop.stdout.fileno())
        self.compactions = 0
        self.loop.stdin.write(line({"type": "configure",
                                    "open": {"mode": "create", "id": session}}))

    def ask(self):
        self.loop.stdin.write(line({"type": "user", "text": "step 0", "id": str(uuid.uuid4())}))

    def hear(self):
        result = self.events.wait("result")
        # One read is meant to fail, and an edit may where agents share a folder.
        troubles = [each for each in self.events.seen
                    if each["type"] in ("notice", "error", "retry")
                    or (each.get("is_error") and each.get("name") not in ("read", "edit"))]
        assert result["num_turns"] == TURNS and not troubles, troubles[:1] or result
        self.compactions += sum(each["type"] == "compaction" for each in self.events.seen)
        self.events.seen.clear()

    def leave(self):
        self.loop.stdin.close()
        self.events.wait()
        assert self.loop.wait() == 0


def census(agents):
    """For each kind of process, the most KiB and descriptors that one holds; and all their time."""
    kinds, seconds = collections.defaultdict(lambda: (0, 0)), 0
    for agent in agents:
        for pid, path in [(agent.loop.pid, "/agent-loop"), *descendants(agent.loop.pid)]:
            status, times = read(f"/proc/{pid}/status"), read(f"/proc/{pid}/stat").split()[13:17]
            seconds += sum(map(int, times)) / os.sysconf("SC_CLK_TCK")
            memory = re.search(r"RssAnon:\s*(\d+)", status)
            is_child = pid != agent.loop.pid and path.startswith("/agent-loop")  # on its way out
            if memory and not is_child and "python" not in path:
                held = int(memory[1]), len(glob.glob(f"/proc/{pid}/fd/*"))
                kinds[path[1:]] = tuple(map(max, kinds[path[1:]], held))
    return kinds, seconds


def report(samples, turns):
    """The samples are so many turns apart. The first half may still be warming up."""
    costs = [1000 * (after[1] - before[1]) / turns for before, after in zip(samples, samples[1:])]
    print(f"{'ms of CPU a turn':38}", *(f"{cost:8.2f}" for cost in costs))
    half, grown = len(costs) // 2, []
    for kind in samples[-1][0]:
        held = [sample[0][kind] for sample in samples[1:]]
        print(f"{kind + ', KiB/fds':38}", *(f"{kib:5}/{fds:<2}" for kib, fds in held), flush=True)
        early, late = (list(zip(*part)) for part in (held[:half], held[half:]))
        if (min(late[0][-2:]) > max(early[0]) + SLACK_KIB
                or min(late[1][-2:]) > max(early[1]) + WARDEN_SLACK_FDS * kind.endswith("warden")):
            grown.append(kind)
    if min(costs[-2:]) > 1.25 * max(costs[:half]):
        grown.append("time a turn")
    assert not grown, f"grows: {grown}"


def work(count, folders, prompts, scene):
    scene.model(*PROMPT, program=f"{TESTS}/hardship/tireless")
    server = {"command": sys.executable, "args": ["-IS", f"{TESTS}/agent-mcp/server", "current"]}
    hook = {"matcher": "bash", "command": "true", "timeout": 120000}  # 100 crowd a small machine
    scene.config(context_window=32000 if count == 1 else 12000, mcp={"s": server},
                 hooks={"tool_execution_end": [hook]})
    agents = [Agent(f"{scene.work}/{number % folders}", f"s{number}") for number in range(count)]
    samples, began = [census(agents)], time.monotonic()
    for done in range(1, prompts + 1):
        for agent in agents:
            agent.ask()
        for agent in agents:
            agent.hear()
        if done % (prompts // 10) == 0:
            samples.append(census(agents))
    print(f"{count} agent(s), {count * prompts * TURNS} turns, "
          f"{sum(agent.compactions for agent in agents)} compactions, "
          f"{time.monotonic() - began:.0f} s; by tenths:")
    for agent in agents:
        agent.leave()
    report(samples, count * prompts // 10 * TURNS)
    for number in range(count):
        kept = scene.check_session(f"s{number}")
        assert sum(each["type"] == "user" for each in kept) == prompts
    os.chdir("0")
    scene.run("agent", "-n", "-p", "step 0", "--session", "s0")


main({"one session": functools.partial(work, 1, 1, 1000),
      "100 agents": functools.partial(work, 100, 25, 10)}, jobs=1)
