"""What the sweeps share: a scene to run the real programs in, and a runner for tables of cases.

Each case runs in a process of its own, which adopts whatever is orphaned below it. So it sees every
process that the programs leave, and ends only those.
"""

import argparse
import collections
import ctypes
import glob
import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback

TESTS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
PATIENCE = int(os.environ.get("PATIENCE", 40))  # seconds, after which a wait counts as a hang
MESSAGES = ("user", "assistant", "tool_result", "compaction")
KIB, MIB = 1 << 10, 1 << 20
LIBC = ctypes.CDLL(None, use_errno=True)
PR_SET_CHILD_SUBREAPER = 36

Process = collections.namedtuple("Process", "pid path")  # path: its ancestors' names and its own


class Skip(Exception):
    """The case cannot be tried here."""


def until(what, condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"hangs: waiting for {what}"
        time.sleep(0.005)
    return value


def read(path):
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def write(path, data, mode="w"):
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    with open(path, mode + "b") as file:
        file.write(data.encode() if isinstance(data, str) else data)


def state(pid):
    return read(f"/proc/{pid}/stat").rpartition(") ")[2][:1] or "Z"


def descendants(pid, above=""):
    """The living ones, the oldest first."""
    for child in map(int, read(f"/proc/{pid}/task/{pid}/children").split()):
        path = f"{above}/{read(f'/proc/{child}/comm').strip()}"
        if state(child) != "Z":
            yield Process(child, path)
        yield from descendants(child, path)


def send_signal(pid, number):
    try:
        os.kill(pid, number)
    except ProcessLookupError:
        pass


def calls(*pairs, **more):
    return {"calls": [{"name": name, "input": given} for name, given in pairs], **more}


def line(record):
    return json.dumps(record).encode() + b"\n"


class Events:
    """The records that come on a descriptor. Those read so far are in .seen."""

    def __init__(self, fd):
        self.fd, self.rest, self.seen = fd, b"", []

    def next(self):
        while b"\n" not in self.rest:
            assert select.select([self.fd], [], [], PATIENCE)[0], f"hangs after {self.seen[-2:]}"
            try:
                more = os.read(self.fd, MIB)
            except ConnectionResetError:
                more = b""
            if not more:
                return None
            self.rest += more
        first, self.rest = self.rest.split(b"\n", 1)
        self.seen.append(json.loads(first))
        return self.seen[-1]

    def wait(self, kind=None):
        """The next of that type, or None at the end."""
        while (event := self.next()) and event["type"] != kind:
            pass
        return event


class Scene:
    """An empty workspace, which is the current folder, and a HOME."""

    def __init__(self):
        self.root = tempfile.mkdtemp(prefix="agent-test.", dir="/var/tmp")
        self.home, self.work = f"{self.root}/home", f"{self.root}/work"
        self.config_file = f"{self.home}/.config/agent/config.yaml"
        self.state = f"{self.home}/.local/state/agent"
        self.ours = set()
        self.mounts = []
        os.makedirs(self.work)
        os.makedirs(self.state)
        os.chdir(self.work)
        for name in set(os.environ) - {"PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS"}:
            del os.environ[name]
        os.environ.update(HOME=self.home, LC_ALL="C.UTF-8")

    def config(self, **settings):
        write(self.config_file, "".join(f"{key}: {json.dumps(value)}\n"
                                        for key, value in settings.items()), "a")

    def model(self, *replies, api="anthropic", program=f"{TESTS}/support/model"):
        folder = f"{self.root}/model"
        write(f"{folder}/script", b"".join(map(line, replies)))
        server = subprocess.Popen([sys.executable, "-IS", program, folder], stdout=subprocess.PIPE,
                                  stdin=subprocess.DEVNULL)
        self.ours.add(server.pid)
        port = int(server.stdout.readline())
        os.environ.update(AGENT_API=api, AGENT_MODEL="scripted", AGENT_API_KEY="test-key",
                          AGENT_BASE_URL=f"http://127.0.0.1:{port}/v1")

    def requests(self):
        return read(f"{self.root}/model/requests").split("\n")[:-1]

    def run(self, *argv, status=0, **how):
        """Returns its stdout and stderr together. A status of None is any."""
        how = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "timeout": PATIENCE,
               **({} if "input" in how else {"stdin": subprocess.DEVNULL}), **how}
        done = subprocess.run(argv, check=False, **how)
        said = (done.stdout or done.stderr or b"").decode(errors="replace")
        assert status in (None, done.returncode), f"{argv}: status {done.returncode}: {said[-999:]}"
        return said

    def connect(self, session):
        link = socket.socket(socket.AF_UNIX)
        until("the socket", lambda: link.connect_ex(f"{self.state}/{session}.sock") == 0)
        return link

    def processes(self):
        return [each for each in descendants(os.getpid()) if each.pid not in self.ours]

    def check_nothing_left(self):
        try:
            until("", lambda: not self.processes())
        except AssertionError:
            raise AssertionError(f"left: {[each.path for each in self.processes()]}") from None

    def session_file(self, session):
        return glob.glob(f"{self.state}/sessions/**/{session}.jsonl", recursive=True)[0]

    def check_session(self, session, shown=()):
        """It is whole, and holds each message that was shown, in order."""
        with open(self.session_file(session), "rb") as file:
            lines = file.readlines()
        assert lines[-1].endswith(b"\n"), "the last line is torn"
        kept = [json.loads(each) for each in lines]
        rest = iter(kept)
        for event in shown:
            if event["type"] in MESSAGES:
                assert any(event.items() <= record.items() for record in rest), f"lost: {event}"
        return kept

    def close(self):
        while left := list(descendants(os.getpid())):
            for each in left:
                send_signal(each.pid, signal.SIGKILL)
        violations = read(f"{self.root}/model/violations")
        os.chdir("/")
        for folder in self.mounts:
            LIBC.umount2(folder.encode(), 2)
        shutil.rmtree(self.root, ignore_errors=True)
        assert not violations, violations


def attempt(name, case, verbose):
    LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        scene = Scene()
        try:
            said = case(scene)
            scene.check_nothing_left()
        finally:
            scene.close()
    except Skip as reason:
        print(f"skipped {name}: {reason}", flush=True)
    except Exception as fault:  # the other cases go on
        place = traceback.extract_tb(fault.__traceback__)[1:3]
        where = " ".join(f"{os.path.basename(at.filename)}:{at.lineno}" for at in place)
        print(f"FAILED {name}: {where}: {str(fault)[:1500] or type(fault)}", flush=True)
        return 1
    else:
        if verbose:
            print(f"ok {name}: {said or ''}", flush=True)
    return 0


def main(cases, jobs=4):
    """cases maps names to functions of a Scene, which return what the user was told."""
    parser = argparse.ArgumentParser()
    parser.add_argument("patterns", nargs="*", default=[""], help="try the cases that match one")
    parser.add_argument("-v", "--verbose", action="store_true", help="print those that pass too")
    parser.add_argument("-j", "--jobs", type=int, default=jobs)
    args = parser.parse_args()
    for pattern in args.patterns:
        assert any(re.search(pattern, name) for name in cases), f"no case matches '{pattern}'"
    chosen = [name for name in cases if any(re.search(each, name) for each in args.patterns)]
    failed = running = 0
    for name in chosen:
        if running == args.jobs:
            failed += os.wait()[1] != 0
            running -= 1
        running += 1
        if os.fork() == 0:
            os._exit(attempt(name, cases[name], args.verbose))
    failed += sum(os.wait()[1] != 0 for _ in range(running))
    print(f"{len(chosen)} cases, {failed} failed")
    sys.exit(failed > 0)
