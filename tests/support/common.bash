#!/usr/bin/env bash
# What every .bats file loads. Each test starts in an empty workspace, with a HOME of its own and
# our programs first on PATH. A file that needs more defines prepare() or clean_up().

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
BIN=${AGENT_BUILD:-$ROOT/build}/bin

setup() {
    # Not under /tmp, which tools may write: what lies outside the workspace must really be outside.
    SCRATCH=$(mktemp -d /var/tmp/agent-test.XXXXXX)
    WORK=$SCRATCH/work
    CONFIG=$SCRATCH/home/.config/agent
    export STATE=$SCRATCH/home/.local/state/agent
    mkdir -p "$WORK" "$CONFIG"
    unset "${!AGENT_@}" "${!XDG_@}" "${!ANTHROPIC_@}" "${!OPENAI_@}" "${!GIT_@}" "${!CLAUDE_@}" CODEX_HOME MAKEFLAGS MAKELEVEL \
        SANITIZE {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY TMPDIR TMUX NO_COLOR \
        CURL_CA_BUNDLE SSL_CERT_FILE SSL_CERT_DIR
    for name in $(compgen -e); do # tools would be told that they lack these
        case $name=${!name} in
            BATS_*) ;;
            *KEY*=* | *TOKEN*=* | *SECRET*=* | *PASS*=* | *CRED*=* | *AUTH*=* | *_PAT=* | *://*:*@*) unset "$name" ;;
        esac
    done
    export HOME=$SCRATCH/home PATH=$BIN:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin LC_ALL=C.UTF-8
    # A sanitizer's report goes to a file, so that it fails the test whichever process made it.
    export ASAN_OPTIONS=log_path=$SCRATCH/sanitizer UBSAN_OPTIONS=log_path=$SCRATCH/sanitizer
    export AGENT_LOCAL_PORTS= # a first run looks at no port that a test does not hold
    STARTED=()
    cd "$WORK" || return
    if declare -F prepare >/dev/null; then prepare; fi
}

teardown() {
    local verdict=0
    if declare -F clean_up >/dev/null; then clean_up || verdict=1; fi
    ((${#STARTED[@]} == 0)) || kill -KILL "${STARTED[@]}" 2>/dev/null || true
    # The leak check leaves that line, and no finding, if its process is killed meanwhile.
    if cat "$SCRATCH"/sanitizer.* 2>/dev/null | grep -av "^==[0-9]*==Unable to get registers from thread"; then verdict=1; fi
    if cat "$SCRATCH"/model/violations 2>/dev/null; then verdict=1; fi
    PATH=/usr/bin:/bin # the test's own may lie in what is removed
    rm -rf "$SCRATCH" 2>/dev/null || { chmod -R u+rwX "$SCRATCH" && rm -rf "$SCRATCH"; } || true
    return "$verdict"
}

# background COMMAND...: starts it with the caller's stdin and sets PID. It ends with the test.
background() {
    "$@" <&0 3>&- &
    PID=$!
    STARTED+=("$PID")
}

# eventually COMMAND...: waits until it succeeds, for a state that no descriptor announces.
eventually() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "never came true: $*" >&2 && return 1; }
        sleep 0.02
    done
}

# The SIGCONT of a hang-up stalls LeakSanitizer for good, if it comes as the program exits. So a test
# that hangs up a terminal calls the first of these beforehand, and a clean-up uses the second.
skip_leak_check() { ASAN_OPTIONS+=:detect_leaks=0; }
end_tmux() {
    local pane
    for pane in $(tmux -S "$SCRATCH/tmux" list-panes -a -F '#{pane_pid}' 2>/dev/null); do
        pkill -KILL -s "$pane" || true
    done
    tmux -S "$SCRATCH/tmux" kill-server 2>/dev/null || true
}

gone() { [[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"; }

# copy_programs TREE NAME...: makes TREE/bin hold those programs and no others of ours.
copy_programs() {
    local tree=$1
    shift
    mkdir -p "$tree/bin" && cp "${@/#/$BIN/}" "$tree/bin" && cp -r "$BIN/../lib" "$tree"
}

# without NAME...: takes those programs off PATH.
without() {
    mkdir "$SCRATCH/bin"
    ln -s /usr/bin/* "$SCRATCH/bin"
    rm -f "${@/#/$SCRATCH/bin/}"
    PATH=$BIN:$SCRATCH/bin
}

# config LINE...: adds to the user's config.
config() { printf '%s\n' "$@" >>"$CONFIG/config.yaml"; }

# holds FILTER [FILE]: the jq filter is true of the array of records in FILE, or in $output.
holds() {
    if (($# > 1)); then cat "$2"; else printf '%s\n' "${output-}"; fi | jq -es "$1" >/dev/null ||
        { echo "does not hold: $1" && { (($# < 2)) || head -c 4000 "$2"; } && return 1; }
}

# model API REPLY...: starts tests/support/model, whose head describes a REPLY, and aims our
# programs at it. It logs to $REQUESTS, and a request that a vendor would refuse fails the test.
model() {
    local folder=$SCRATCH/model port
    export AGENT_API=$1 AGENT_MODEL=scripted AGENT_API_KEY=test-key REQUESTS=$folder/requests
    shift
    mkdir -p "$folder"; rm -f "$folder/port"; mkfifo "$folder/port"; : >"$REQUESTS"
    printf '%s\n' "$@" >"$folder/script"
    python3 -IS "$ROOT/tests/support/model" "$folder" >"$folder/port" </dev/null 3>&- &
    STARTED+=("$!"); disown
    read -r port <"$folder/port"
    export AGENT_BASE_URL=http://127.0.0.1:$port/v1
}

# says TEXT and calls TOOL JSON [TOOL JSON]...: the two usual replies.
says() { jq -nc --arg text "$1" '{$text}'; }
calls() {
    local list=
    while (($#)); do list+=${list:+,}"{\"name\":\"$1\",\"input\":$2}"; shift 2; done
    echo "{\"calls\":[$list]}"
}

# fenced FILE [N]: the lines of its Nth block between ``` fences, or of all. It fails if there are none.
fenced() {
    awk -v n="${2:-0}" '/^```/ { fences++; next }
        n ? fences == 2 * n - 1 : fences % 2 { print; found = 1 } END { exit !found }' "$ROOT/$1"
}

# example FILE [N]: runs those lines, which must all succeed.
example() { fenced "$@" >"$SCRATCH/example" && bash -eo pipefail "$SCRATCH/example" </dev/null; }
