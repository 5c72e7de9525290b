"""usage: hiding.py FOLDER... -- COMMAND...    runs it unable to read the files in those folders

Landlock only grants, so reading is granted on everything beside the way down to each folder.
"""

import ctypes
import os
import struct
import sys
from pathlib import Path

CREATE_RULESET, ADD_RULE, RESTRICT_SELF, PATH_BENEATH, SET_NO_NEW_PRIVS = 444, 445, 446, 1, 38
READ_FILE, REFER = 1 << 2, 1 << 13  # without REFER, nothing could be moved between folders
LIBC = ctypes.CDLL(None, use_errno=True)


def landlock(*arguments):
    result = LIBC.syscall(
        *(ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    )
    if result < 0:
        sys.exit(
            f"cannot hide the checks: {os.strerror(ctypes.get_errno())}; "
            "that needs the Landlock of Linux 5.19"
        )
    return result


def grant(ruleset, path, access):
    try:
        fd = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        return
    landlock(ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", access, fd), 0)
    os.close(fd)


def hide(folders):
    ruleset = landlock(CREATE_RULESET, struct.pack("=Q", READ_FILE | REFER), 8, 0)
    grant(ruleset, "/", REFER)
    above = {parent for folder in folders for parent in folder.parents}
    for parent in above:
        for entry in set(parent.iterdir()) - above - folders:
            grant(ruleset, entry, READ_FILE)
    LIBC.prctl(SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    landlock(RESTRICT_SELF, ruleset, 0)


if __name__ == "__main__":
    split = sys.argv.index("--")
    hide({Path(folder).resolve() for folder in sys.argv[1:split]})
    os.execvp(sys.argv[split + 1], sys.argv[split + 1:])
