"""A task is one text file. A line "--- NAME" opens each part:

needs      the program without which it is skipped
prompt     what the agent is told
file PATH  a file of the repository that it starts in
check      commands for bash -e, run there afterwards; the agent never sees them
solution   commands that make the check pass
"""

import re
import subprocess
from types import SimpleNamespace


def load(path):
    pieces = re.split(r"(?m)^--- (.+)\n", path.read_text())
    parts = dict(zip(pieces[1::2], pieces[2::2]))
    files = {
        name.split(" ", 1)[1]: text for name, text in parts.items() if name.startswith("file ")
    }
    return SimpleNamespace(
        name=path.stem,
        half=path.parent.name,
        files=files,
        needs=parts["needs"].strip(),
        prompt=parts["prompt"].strip(),
        check=parts["check"],
        solution=parts["solution"],
    )


def lay_out(task, work, env):
    for name, text in task.files.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(text)
    subprocess.run(
        "git init -qb main && git config user.name Eval && "
        "git config user.email eval@example.com && "
        "git add -A && git commit -qm Start",
        shell=True,
        cwd=work,
        env=env,
        check=True,
    )
