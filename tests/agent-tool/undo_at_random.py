"""Two sessions and an outsider make random changes at once, each under names of its own but in
the same folders. The first session's prompts are then undone and redone at random: its paths must
be as they were, byte for byte, and the others' untouched.

usage: undo_at_random.py SEED [alone]      in an empty workspace
"""

import json
import os
import random
import shlex
import stat
import subprocess
import sys

PROMPTS = 8
NAMES = ["a", "b", "a.b", "a-b", "a b", "é", "-n", "x\ny", "\udcff"]
SHARED = [".", "./shared", "./shared/deep"]
dice = random.Random(int(sys.argv[1]))


class Session:
    def __init__(self, name):
        self.name = name
        self.stage = subprocess.Popen(["agent-tool"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      text=True)
        self.ask("ready", type="configure", version=1, workspace=os.getcwd(), session_id=name)

    def send(self, **record):
        print(json.dumps(record), file=self.stage.stdin, flush=True)

    def hear(self, awaited):
        answer = next(r for r in map(json.loads, self.stage.stdout) if r["type"] == awaited)
        assert "error" not in answer and "conflicts" not in answer, answer
        return answer

    def ask(self, awaited, **record):
        self.send(**record)
        return self.hear(awaited)

    def checkpoint(self, action, number):
        return self.ask("checkpointed", type="checkpoint", action=action, apply=True,
                        run=f"{self.name}{number}")

    def start(self, script):
        self.send(type="tool_call", id="c", name="bash", input={"command": script})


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


def part(owner, seen):
    return {path: what for path, what in seen.items() if f"/{owner}:" in path}


def some_path(owner, existing):
    if existing and dice.random() < 0.6:
        path = dice.choice(existing)
    else:
        names = dice.choices(NAMES, k=dice.randint(1, 2))
        path = f"{dice.choice(SHARED)}/{owner}:" + "/".join(names)
    return shlex.quote(path).replace("\udcff", "'$'\\xff''")


def some_command(owner, existing):
    p, q = some_path(owner, existing), some_path(owner, existing)
    binary = "".join(f"\\x{byte:02x}" for byte in dice.randbytes(dice.randint(0, 40)))
    return dice.choice([
        f"mkdir -p {p}", f"mkdir -p {p} && rmdir {p} && echo {dice.randint(0, 9)} >{p}",
        f"printf '{binary}' >{p}", f"echo more >>{p}", f"rm -rf {p}", f"mv -T {p} {q}",
        f"rm -rf {p}; mkdir {p}", f"rm -rf {p}; echo file >{p}", f"ln -sfT $PWD/{q} {p}",
        f"ln -fT {q} {p}", f"[ -f {p} ] && sed -i s/o/0/ {p}",
        f"truncate -s {dice.randint(0, 9)} {p}",
        f"yes {dice.random()} | head -c 300000 >{p}", f"cat {q} 1<>{p}",
        f"chmod {dice.choice(['700', '755', '555', '750', 'u+w', '1777'])} {p}", f"touch {p}",
        f"[ -f {p} ] && chmod {dice.choice(['600', '444', '640'])} {p}", f"cp -aT {p} {q}",
    ])


def some_script(owner):
    existing = sorted(part(owner, picture()))
    return "\n".join(some_command(owner, existing) for _ in range(8))


def outsider():
    subprocess.run(["bash", "-c", some_script("outsider")], stderr=subprocess.DEVNULL)


os.makedirs(SHARED[-1])
subprocess.run(["bash", "-c", "\n".join(some_script("ours") for _ in range(3))],
               stderr=subprocess.DEVNULL)
alone = "alone" in sys.argv
ours = Session("ours")
sessions = [ours] if alone else [ours, Session("theirs")]
pictures = [part("ours", picture())]
for number in range(PROMPTS):
    for session in sessions:
        session.checkpoint("begin", number)
    for _ in range(2):
        for session, script in [(each, some_script(each.name)) for each in sessions]:
            session.start(script)
        if not alone:
            subprocess.run(["bash", "-c", script.replace("/theirs:", "/outsider:")],
                           stderr=subprocess.DEVNULL)
        for session in sessions:
            session.hear("tool_result")
    for session in sessions:
        session.checkpoint("end", number)
    outsider()
    pictures.append(part("ours", picture()))
assert sum(a != b for a, b in zip(pictures, pictures[1:])) > PROMPTS / 2

others = {path: what for path, what in picture().items() if "/ours:" not in path}
at = PROMPTS
for goal in (dice.randint(1, PROMPTS - 1), PROMPTS, 0):
    while at != goal:
        answer = ours.checkpoint("undo", at - 1) if goal < at else ours.checkpoint("redo", at)
        at += 1 if goal > at else -1
        wanted, found = {**others, **pictures[at]}, picture()
        wrong = [path for path in {*wanted, *found} if wanted.get(path) != found.get(path)]
        assert answer["left"] == "" and not wrong, (at, answer, wrong)
for session in sessions:
    session.stage.stdin.close()
    assert session.stage.wait() == 0
