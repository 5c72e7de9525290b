#!/usr/bin/env bats
# shellcheck disable=SC2016 # the commands are for the confined shell
load ../support/common

setup_file() {
    [[ $(uname -m) == x86_64 ]] || skip "calls are restarted only on x86-64"
}

@test "no brokered call fails with EINTR under a fast timer, in any thread or fork" {
    cat >calls.py <<'END'
import os, signal, socket, threading
def work(name):
    signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
    for _ in range(300):
        os.mkdir(name), os.chmod(name, 0o700), os.rename(name, name + "2"), os.rmdir(name + "2")
        socket.socket().close()
    signal.setitimer(signal.ITIMER_REAL, 0)
signal.signal(signal.SIGALRM, lambda *_: None)
if os.fork() == 0:
    work("child")
    os._exit(0)
assert os.wait()[1] == 0
done = []
thread = threading.Thread(target=lambda: done.append(work("thread")))
thread.start()
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
thread.join()
assert done
END
    agent-tool run -- python3 -IS calls.py
}

@test "a signal still ends a wait on a FIFO, and one that is ignored ends no wait" {
    cat >waits.py <<'END'
import ctypes, os, select, signal
def late(*_):
    raise TimeoutError
signal.signal(signal.SIGALRM, late)
os.mkfifo("fifo")
for flags in os.O_WRONLY, os.O_RDONLY:
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        os.open("fifo", flags)
    except TimeoutError:
        print("ended")
events, parent = select.epoll(), os.getpid()
if os.fork() == 0:
    while "poll" not in open(f"/proc/{parent}/wchan").read():
        pass
    os.kill(parent, signal.SIGWINCH)
    os._exit(0)
print(ctypes.CDLL(None).epoll_wait(events.fileno(), ctypes.create_string_buffer(64), 1, 200))
END
    run -0 agent-tool run -- python3 -IS waits.py
    [[ $output == $'ended\nended\n0' ]]
}

@test "a guarded process can be stopped and continued, and a debugger can take it over" {
    cat >control.py <<'END'
import ctypes, os, signal
TRACEME, ATTACH, SEIZE = 0, 16, 0x4206
ptrace = ctypes.CDLL(None).ptrace
signal.signal(signal.SIGUSR1, lambda *_: None)
def child(work):
    pid = os.fork()
    if pid == 0:
        os._exit(work() or 0)
    return pid
pid = child(lambda: os.kill(os.getpid(), signal.SIGSTOP))
assert os.WIFSTOPPED(os.waitpid(pid, os.WUNTRACED)[1])
os.kill(pid, signal.SIGCONT)
assert os.waitpid(pid, 0)[1] == 0
assert os.waitpid(child(lambda: ptrace(TRACEME, 0, 0, 0)), 0)[1] == 0
for request in ATTACH, SEIZE:
    pid = child(signal.pause)
    assert ptrace(request, pid, 0, 0) == 0
    assert f"TracerPid:\t{os.getpid()}\n" in open(f"/proc/{pid}/status").read()
    os.kill(pid, signal.SIGKILL)
END
    agent-tool run -- python3 -IS control.py
    run -0 agent-tool run -- sh -c 'trap : USR1; exec grep TracerPid /proc/self/status'
    [[ $output == $'TracerPid:\t0' ]]
}
