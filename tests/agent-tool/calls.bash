#!/usr/bin/env bash
# Ways to speak to agent-tool in records.

# call NAME INPUT [FIELDS]: a tool_call record. INPUT and FIELDS are jq expressions.
call() { jq -nc "{type: \"tool_call\", id: \"$1\", name: \"$1\", input: ($2)} + (${3:-null})"; }

# use NAME INPUT [FIELDS]: makes one call through the filter. Sets output, and CONTENT from it.
use() {
    output=$(call "$@" | agent-tool)
    CONTENT=$(jq -r .content <<<"$output")
    echo "${CONTENT:0:2000}"
}

failed() { holds '.[0].is_error'; }
worked() { holds '.[0].is_error == false'; }

# same FILE FORMAT: the file holds just what printf makes of FORMAT.
# shellcheck disable=SC2059
same() { cmp "$1" <(printf "$2"); }

# stage [FIELDS]: starts a configured stage, and sets PID. Write to it with tell.
stage() {
    mkfifo "$SCRATCH/in"
    exec 7<>"$SCRATCH/in"
    background agent-tool <"$SCRATCH/in" >"$SCRATCH/out" 7>&-
    jq -nc --arg workspace "$WORK" "{type: \"configure\", version: 1, \$workspace} + (${1:-null})" | tell
    await '.type == "ready"'
}

tell() { cat >&7; }
has_sent() { jq -es "any($1)" "$SCRATCH/out" >/dev/null 2>&1; }
await() { eventually has_sent "$1"; }
sent() { holds "$1" "$SCRATCH/out"; }

# picture FILE [WIDTH]: a real PNG, one pixel high.
picture() {
    python3 -IS - "$1" "${2:-1}" <<'PYTHON'
import struct, sys, zlib
def chunk(body):
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
width = int(sys.argv[2])
with open(sys.argv[1], "wb") as out:
    out.write(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIBBBBB", width, 1, 8, 0, 0, 0, 0))
              + chunk(b"IDAT" + zlib.compress(bytes(width + 1))) + chunk(b"IEND"))
PYTHON
}

# ask NAME INPUT [FIELDS]: as use, but of the stage that is running.
ask() {
    ASKED=$((${ASKED:-0} + 1))
    call "$1" "$2" "{id: \"c$ASKED\"} + ${3:-null}" | tell
    eventually grep -qE "^\{\"type\":\"(tool_result|previewed)\",\"id\":\"c$ASKED\".*\}$" "$SCRATCH/out"
    output=$(grep -E "^\{\"type\":\"(tool_result|previewed)\",\"id\":\"c$ASKED\"" "$SCRATCH/out")
    CONTENT=$(jq -r '.content // .text' <<<"$output")
    echo "${CONTENT:0:2000}"
}
