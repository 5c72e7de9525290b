"""Makes random changes through bash, prompt by prompt, then undoes and redoes them at random.

usage: undo_at_random.py SEED      in an empty workspace
"""

import json
import os
import random
import shlex
import stat
import subprocess
import sys

PROMPTS = 12
NAMES = ["a", "b", "a.b", "a-b", "a b", "é", "-n", "x\ny", "\udcff"]
dice = random.Random(int(sys.argv[1]))
stage = subprocess.Popen(["agent-tool"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(awaited, **record):
    print(json.dumps(record), file=stage.stdin, flush=True)
    answer = next(r for r in map(json.loads, stage.stdout) if r["type"] == awaited)
    assert "error" not in answer and "conflicts" not in answer, answer
    return answer


def checkpoint(action, number):
    return ask("checkpointed", type="checkpoint", action=action, run=f"r{number}", apply=True)


def picture():
    seen = {}
    for folder, folders, files in os.walk("."):
        for path in (os.path.join(folder, name) for name in folders + files):
            mode = os.lstat(path).st_mode
            seen[path] = [mode, os.readlink(path) if stat.S_ISLNK(mode) else None]
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    seen[path].append(file.read())
    return seen


def some_path(existing):
    if existing and dice.random() < 0.6:
        path = dice.choice(existing)
    else:
        path = "./" + "/".join(dice.choices(NAMES, k=dice.randint(1, 3)))
    return shlex.quote(path).replace("\udcff", "'$'\\xff''")


def some_command(existing):
    p, q = some_path(existing), some_path(existing)
    binary = "".join(f"\\x{byte:02x}" for byte in dice.randbytes(dice.randint(0, 40)))
    return dice.choice([
        f"mkdir -p {p}", f"mkdir -p {p} && rmdir {p} && echo {dice.randint(0, 9)} >{p}",
        f"printf '{binary}' >{p}", f"echo more >>{p}", f"rm -rf {p}", f"mv -T {p} {q}",
        f"rm -rf {p}; mkdir {p}", f"rm -rf {p}; echo file >{p}", f"ln -sfT {q} {p}",
        f"chmod {dice.choice(['700', '755', '555', '750', 'u+w', '1777'])} {p}", f"touch {p}",
        f"[ -f {p} ] && chmod {dice.choice(['600', '444', '640'])} {p}", f"cp -aT {p} {q}",
    ])


ask("ready", type="configure", version=1, workspace=os.getcwd())
pictures = [picture()]
for number in range(PROMPTS):
    script = "\n".join(some_command(sorted(pictures[-1])) for _ in range(10))
    checkpoint("begin", number)
    ask("tool_result", type="tool_call", id="c", name="bash", input={"command": script})
    checkpoint("end", number)
    pictures.append(picture())
assert sum(a != b for a, b in zip(pictures, pictures[1:])) > PROMPTS / 2

at = PROMPTS
for goal in (dice.randint(1, PROMPTS - 1), PROMPTS, 0):
    while at != goal:
        answer = checkpoint("undo", at - 1) if goal < at else checkpoint("redo", at)
        at += 1 if goal > at else -1
        assert answer["left"] == "" and picture() == pictures[at], (at, answer)
stage.stdin.close()
sys.exit(stage.wait())
