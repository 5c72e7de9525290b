"""Fills each disk that a run writes to, so far that the run meets the end at each of its writes.

A case is named "PLACE, N blocks" or "PLACE, N files": what is left on a small tmpfs there. Under
"size limit, N", which needs no mount, no file can pass N bytes. The user's file must be all old or
all new, the cause must be told, and once there is room the session must go on and undo must work.
"""

import ctypes
import functools
import json
import os
import subprocess

from rig import KIB, LIBC, TESTS, Skip, calls, main, read, write

CLONE_NEWNS, CLONE_NEWUSER, MS_REC, MS_PRIVATE, BLOCK = 0x20000, 0x10000000, 1 << 14, 1 << 18, 4096
OLD = "old line\n" * 1000
NEW = OLD.replace("old", "brand new")
CAUSES = ("No space left", "File too large")


def enter_own_mounts():
    uid, gid = os.getuid(), os.getgid()
    try:
        if LIBC.unshare(CLONE_NEWNS) != 0:
            if LIBC.unshare(CLONE_NEWNS | CLONE_NEWUSER) != 0:
                raise OSError(os.strerror(ctypes.get_errno()))
            write("/proc/self/setgroups", "deny")
            write("/proc/self/uid_map", f"{uid} {uid} 1")
            write("/proc/self/gid_map", f"{gid} {gid} 1")
        if LIBC.mount(None, b"/", None, MS_REC | MS_PRIVATE, None) != 0:
            raise OSError(os.strerror(ctypes.get_errno()))
    except OSError as refusal:
        raise Skip(f"this system allows no mounts: {refusal}") from None


class Disk:
    """A tmpfs that only this process and its children see."""

    def __init__(self, scene, folder):
        enter_own_mounts()
        os.makedirs(folder, exist_ok=True)
        if LIBC.mount(b"tmpfs", folder.encode(), b"tmpfs", 0, b"size=2m,nr_inodes=200") != 0:
            raise Skip("this system allows no tmpfs")
        scene.mounts.append(folder)
        os.chdir(scene.work)
        self.folder, self.ballast = folder, []

    def leave(self, count, unit):
        left = os.statvfs(self.folder)
        sizes = ([(left.f_bfree - count) * BLOCK] if unit == "blocks"
                 else [0] * (left.f_ffree - count))
        for size in sizes:
            self.ballast.append(os.open(self.folder, os.O_TMPFILE | os.O_WRONLY))
            os.write(self.ballast[-1], bytes(size))

    def make_room(self):
        while self.ballast:
            os.close(self.ballast.pop())


def prepare(scene):
    write("notes", OLD)
    edit = {"path": "notes", "old_text": "old", "new_text": "brand new", "all": True}
    scene.model({"match": "go on", "text": "going on"},
                calls(("edit", edit), text="x" * 5 * KIB),
                calls(("write", {"path": "sub/made", "content": OLD})),
                calls(("bash", {"command": "seq 20000"})), {"text": "the end"})


def work(scene, *launcher):
    done = subprocess.run([*launcher, "agent", "-n", "-p", "begin", "--session-id", "s", "--output",
                           "ndjson"], capture_output=True, text=True, timeout=120, check=False)
    events = [json.loads(each) for each in done.stdout.splitlines()]
    troubles = [each.get("message") or each["content"] for each in events
                if each["type"] in ("error", "notice") or each.get("is_error") and "id" in each]
    assert events[-1]["type"] == "result" and done.returncode in (0, 1), events[-1]
    for trouble in troubles:
        assert trouble.startswith("not sent") or any(c in trouble for c in CAUSES), trouble
    assert bool(troubles) >= (done.returncode != 0), events[-1]
    results = {each["name"]: each for each in events if each["type"] == "tool_result"}
    for tool, path, before, after in ("edit", "notes", OLD, NEW), ("write", "sub/made", "", OLD):
        allowed = ([before if results[tool]["is_error"] else after] if tool in results
                   else [before, after])
        assert read(path) in allowed, f"{path} has {len(read(path))} bytes"
    left = {name for _, _, names in os.walk(".") for name in names} - {"notes", "made"}
    assert not left, f"left: {left}"
    if "bash" in results:
        check_spill(results["bash"])
    return events, troubles


def check_spill(result):
    """The file that a result names holds the start of the output, and all unless it says so."""
    text, whole = result["content"], "".join(f"{n + 1}\n" for n in range(20000))
    assert "20000" in text and not result["is_error"], text[-300:]
    for word in text.replace("]", " ").split():
        if "/agent-output-" in word:
            kept = read(word.strip(".,;"))
            os.unlink(word.strip(".,;"))
            assert kept == whole or (kept and whole.startswith(kept) and "first" in text), (
                len(kept), [each for each in text.split("\n") if word in each])


def recover(scene, events, troubles):
    if any(each["type"] == "user" for each in events):
        scene.check_session("s", events)
        scene.run("agent", "undo", "--yes", "--session", "s", status=None)
        assert read("notes") == OLD or any("cannot be undone" in each for each in troubles)
        assert read("notes") in (OLD, NEW)
    assert scene.run("agent", "-n", "-p", "go on", "--session-id", "s").endswith("going on\n")
    return troubles


def fill(place, count, unit, scene):
    folder = {"state": scene.state, "workspace": scene.work, "home": scene.home, "/tmp": "/tmp"}
    if place == "/tmp" and TESTS.startswith("/tmp/"):
        raise Skip("a mount there would hide the programs")
    disk = Disk(scene, folder[place])
    prepare(scene)
    disk.leave(count, unit)
    outcome = work(scene)
    disk.make_room()
    return recover(scene, *outcome)


def limit_size(size, scene):
    prepare(scene)
    return recover(scene, *work(scene, "prlimit", f"--fsize={size}"))


def keep(command, unit, scene):
    """A command that cannot save says so, and leaves every file as it was."""
    def files():
        return {f"{folder}/{name}": read(f"{folder}/{name}")
                for folder, _, names in os.walk(scene.home) for name in names}

    disk = Disk(scene, scene.home)
    scene.config(model="before")
    write(".agent/AGENTS.md", "one")
    scene.run("agent", "trust")
    scene.run("agent-session", "new", "s")
    write(".agent/AGENTS.md", "two")
    before = files()
    disk.leave(0, unit)
    said = scene.run(*command.split(), status=1)
    assert CAUSES[0] in said and files() == before, (said, set(files()) ^ set(before))
    return said


SIZES = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 24)
main({**{f"{place}, {count} {unit}": functools.partial(fill, place, count, unit)
         for place in ("state", "workspace", "home", "/tmp") for unit in ("blocks", "files")
         for count in SIZES},
      **{f"size limit, {size}": functools.partial(limit_size, size)
         for size in (0, 100, 300, 4000, 8000, 9500, 12000, 16000, 30000, 60000)},
      **{f"{command}, no {unit}": functools.partial(keep, command, unit)
         for command in ("agent config set model after", "agent trust", "agent-session fork s",
                         "agent-session new") for unit in ("blocks", "files")}})
