"""usage: kill_at_random.py TIMES SEED

Kills a busy agent-loop and its stages, again and again, and checks each time that the session has
every message that was shown, and can be continued to a good end.
"""

import json
import os
import random
import select
import signal
import subprocess
import sys
import time

KILLS_PER_SESSION = 5
MESSAGES = ("user", "assistant", "tool_result")


def start(session, text):
    loop = subprocess.Popen("agent-loop", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    for record in ({"type": "configure", "open": {"mode": "create", "id": session}},
                   {"type": "user", "text": text}):
        loop.stdin.write(json.dumps(record).encode() + b"\n")
    loop.stdin.close()
    return loop


def kill(loop):
    """Returns once they have all ended, and so let go of the session."""
    with open(f"/proc/{loop.pid}/task/{loop.pid}/children", encoding="ascii") as children:
        ends = [os.pidfd_open(int(pid)) for pid in children.read().split()]
    loop.kill()
    for end in ends:
        try:
            signal.pidfd_send_signal(end, signal.SIGKILL)
        except ProcessLookupError:
            pass
    loop.wait()
    for end in ends:
        select.select([end], [], [])
        os.close(end)


def interrupt(session):
    loop = start(session, "work")
    lines = [loop.stdout.readline() for _ in range(1 + random.randrange(30))]
    time.sleep(random.random() / 1000)
    kill(loop)
    events = [json.loads(line) for line in lines + loop.stdout.readlines() if line.endswith(b"\n")]
    loop.stdout.close()
    assert all(event["type"] not in ("error", "result") for event in events), events[-2:]
    shown = [event for event in events if event["type"] in MESSAGES]
    if shown:
        text = subprocess.check_output(["agent-session", "show", session])
        kept = [json.loads(line) for line in text.splitlines()]
        for record in kept:
            record.pop("time", None)
        assert any(kept[at:at + len(shown)] == shown for at in range(len(kept))), shown


random.seed(sys.argv[2])
for number in range(int(sys.argv[1])):
    name = f"s{number // KILLS_PER_SESSION}"
    interrupt(name)
    with start(name, "carry on") as after:
        assert json.loads(after.stdout.readlines()[-1])["result"] == "carried"
