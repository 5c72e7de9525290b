#!/usr/bin/env bats
# shellcheck disable=SC2016 # the probe expands them
load ../support/common
load stage

prepare() { cp "$BATS_TEST_DIRNAME/probe" "$CONFIG/probe"; }
granted() { config "plugins: [{path: probe, $1}]"; }

# ask SHELL: has the probe run it. probe SHELL also waits, and leaves what it printed in $output.
ask() {
    local text=${1//\\/\\\\}
    send "$(call p probe "{\"do\":\"${text//\"/\\\"}\"}")"
}
printed() { await tool_result && output=$(jq -r .content <<<"$output"); }
probe() { ask "$1" && printed; }
# host FIELDS...: makes those host calls, and leaves the replies in $output.
host() { probe "$(printf "host '%s';" "$@")"; }
told() {
    local text
    for text; do grep -qF -- "$text" "$HEARD" || { echo "never told: $text" && return 1; }; done
}

serve() {
    mkfifo "$SCRATCH/port"
    python3 -IS -c '
import http.server as h
class H(h.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302 if self.path == "/moved" else 200)
        self.send_header("Location", "/")
        self.end_headers()
        self.wfile.write(b"x" * 2000000 if self.path == "/big" else b"page " + self.path.encode())
s = h.HTTPServer(("127.0.0.1", 0), H)
print(s.server_port, flush=True)
s.serve_forever()' >"$SCRATCH/port" 2>"$SCRATCH/served" 3>&- &
    STARTED+=("$!")
    read -r PORT <"$SCRATCH/port"
}

@test "a plugin offers tools and commands, but not under a name that is taken or malformed" {
    granted 'allow_fs: true, allow_store: false, events: [turn_end, input]'
    stage
    holds '.[0].plugins | map(del(.path)) == [{name: "probe", grants: {allow_fs: true}, events: ["turn_end"]}]'
    holds 'map(select(.source == "plugin:probe") | [.type, .name]) == [["tool", "probe"], ["command", "probe"]]' "$HEARD"
    told "'Read' is skipped" "'help' is skipped" "'a:b' is skipped"
    for fields in '\"print\":\"shown\"' '\"send_user_message\":\"said\"' '\"error\":\"wrong\"' '\"other\":1'; do
        send "{\"type\":\"invoke\",\"name\":\"probe\",\"text\":\"$fields\"}"
        await invoked
    done
    told '"info","message":"[plugin probe] shown"' '{"type":"user","text":"said","from":"probe"}'
    told '"warning","message":"[plugin probe] wrong"' 'needs one string'
}

@test "the plugin in the manual works as printed" {
    sed -n '/^#!.bin.sh/,/^done/p' "$ROOT/man/agent-plugin.7.scd" >"$CONFIG/now"; chmod +x "$CONFIG/now"
    config 'plugins: [now]'
    filter "$(call a now '{}')"
    holds '.[0].content | test("^[0-9-]{10} [0-9:]{8} ")'
}

@test "a plugin that tools can write does not start again once it has changed" {
    cp "$CONFIG/probe" probe
    config "plugins: [$WORK/probe]"
    run -0 agent-hook list
    echo >>probe
    run -0 agent-hook list
    [[ $output == *"skipped: "*"has changed since it was pinned"* && $output != *'"type":"tool"'* ]]
}

@test "in a folder, the first plugin keeps a tool's name, both lose a command's, and a broken one is skipped" {
    mkdir "$CONFIG/all"; cp "$CONFIG/probe" "$CONFIG/all/a.sh"; cp "$CONFIG/probe" "$CONFIG/all/b.sh"
    printf '#!/bin/sh\necho no good >&2\n' >"$CONFIG/all/c"; chmod +x "$CONFIG/all/c"; touch "$CONFIG/all/README"
    config 'plugins: [all, absent, {path: all, max_files: 2}]'
    run -0 --separate-stderr agent-hook list
    holds 'map([.type, .source]) == [["tool", "plugin:a"]]'
    # shellcheck disable=SC2154 # run sets it
    [[ $stderr == *"cannot find"*"raise max_files"*"[plugin c] skipped"*"no good"*"another plugin claims it"* ]]
}

@test "a mistaken grant fails the load, and two plugins cannot share a store" {
    for entry in 'allow_files: true' 'allow_tools: [todo]' 'url_allowlist: ["a*.com"]' 'events: [pre_tool_use]'; do
        echo "plugins: [{path: probe, $entry}]" >"$CONFIG/config.yaml"
        run -2 agent-hook list
    done
    cp "$CONFIG/probe" "$CONFIG/probe.sh"
    echo 'plugins: [{path: probe, allow_store: true}, {path: probe.sh, allow_store: true}]' >"$CONFIG/config.yaml"
    run -0 agent-hook list
    [[ $output == *"has a store too"*"has a store too"* && $output != *'"type":"tool"'* ]]
}

@test "dangerous grants are warned of at start-up" {
    granted 'allow_network: true, url_allowlist: "*", events: turn_end, allow_store: true, allow_context: true, allow_tools: bash, allow_send_message: true'
    stage
    [[ $(grep -c '\[plugin probe\] has ' "$HEARD") == 6 ]]
}

@test "a plugin has no files, no network, no keys and no host call that was not granted" {
    serve
    echo hush | tee mine >"$HOME/mine"
    granted ''
    AGENT_API_KEY=hush OTHER=hush stage
    probe "cat $WORK/mine ~/mine $HOME/mine; env; echo x >$WORK/new; echo x >/tmp/$(basename "$SCRATCH"); echo GET / >/dev/tcp/127.0.0.1/$PORT"
    [[ $output != *hush* && $output == *"Permission denied"* ]]
    [[ ! -e new && ! -e /tmp/$(basename "$SCRATCH") && ! -s $SCRATCH/served ]]
    host '"call":"fs_read"' '"call":"http_get"' '"call":"store_get"' '"call":"store_set"' '"call":"set_context"' \
        '"call":"call_tool","name":"ls"' '"call":"send_user_message"'
    holds 'length == 7 and all(.error | test("is not granted; .*allow_"))'
}

@test "a crash, an overrun, nonsense or cancel fails that call only" {
    granted 'allow_store: true'
    stage
    host '"call":"store_set","key":"k","value":"kept"'
    probe 'kill -KILL $$'
    [[ $output == *"crashed"* ]]
    probe 'echo nonsense >&3; sleep 300'
    [[ $output == *"failed: line"* ]]
    ask "host '\"call\":\"notify\",\"text\":\"begun\"'; sleep 300"
    await notice
    send '{"type":"cancel"}'
    printed
    [[ $output == *cancelled* ]]
    host '"call":"store_get","key":"k"'
    holds '.[0].value == "kept"'
    send '{"type":"configure","settings":{"plugins":[{"path":"probe","timeout":50}]}}'
    await ready
    probe 'sleep 300'
    [[ $output == *"did not answer in 0.05 s"* ]]
}

@test "fs_read gives only the workspace's regular text files of up to 1 MiB" {
    echo text >a; printf '\xff' >binary; mkfifo pipe; truncate -s 1048577 big
    echo hush >../outside; ln -s ../outside link
    granted 'allow_fs: true'
    stage
    probe 'for path in a ../outside link ../absent binary pipe big; do host "\"call\":\"fs_read\",\"path\":\"$path\""; done'
    holds '.[0].value == "text\n" and (.[1:] | map(.error | match("outside the|UTF-8|regular|limit").string))
        == ["outside the", "outside the", "outside the", "UTF-8", "regular", "limit"]'
}

@test "fs_read gives no key that lies in the workspace, even with the sandbox off" {
    mkdir ssh; echo hush | tee ssh/id key >linked; echo text >a
    ln -s "$WORK/ssh" "$HOME/.ssh"; ln -s "$WORK/linked" "$CONFIG/linked"
    granted 'allow_fs: true'
    config "api_key_file: $WORK/key" "sandbox: 'off'"
    stage
    probe 'for path in a ssh/id key linked; do host "\"call\":\"fs_read\",\"path\":\"$path\""; done'
    holds 'length == 4 and .[0].value == "text\n" and (.[1:] | all(.error | test("may hold keys")))'
}

@test "http_get fetches from a listed host, follows no redirect, and '*' does not reach this machine" {
    serve
    granted 'allow_network: true, url_allowlist: [127.0.0.1, "*"]'
    stage
    probe "for url in http://127.0.0.1:$PORT/{a?b,moved,big} http://{localhost,127.1,a@127.0.0.1}:$PORT file://$WORK; do"' host "\"call\":\"http_get\",\"url\":\"$url\""; done'
    holds '.[0].value == "page /a?b" and (.[1:] | map(.error | match("redirects|limit|not a public|user name|only http").string))
        == ["redirects", "limit", "not a public", "not a public", "user name", "only http"]'
    [[ $(grep -c '"GET ' "$SCRATCH/served") == 3 ]]
}

@test "neither curl nor a WASI runtime is taken from where tools can write" {
    mkdir bin; printf '#!/bin/sh\necho planted >&2; exit 1\n' | tee bin/curl >bin/wasmtime; chmod +x bin/*
    PATH=$WORK/bin:$PATH
    serve
    granted 'allow_network: true, url_allowlist: [127.0.0.1]'
    stage
    host "\"call\":\"http_get\",\"url\":\"http://127.0.0.1:$PORT/\""
    holds '.[0].value == "page /"'
    touch "$CONFIG/a.wasm"; echo 'plugins: [a.wasm]' >"$CONFIG/config.yaml"
    run agent-hook list
    [[ $output == *"[plugin a] skipped"* && $output != *planted* ]]
}

@test "http_get never reaches a port that is marked as the agent's own, even on a listed host" {
    serve
    mkfifo "$SCRATCH/marked"
    background python3 -ISc 'import signal, socket, sys
mark = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
mark.bind("\0agent/service/" + sys.argv[1])
print(flush=True)
signal.pause()' "$PORT" 1<>"$SCRATCH/marked"
    read -r <"$SCRATCH/marked"
    granted 'allow_network: true, url_allowlist: [127.0.0.1, localhost]'
    stage
    host "\"call\":\"http_get\",\"url\":\"http://"{127.0.0.1,localhost}":$PORT/\""
    holds 'length == 2 and all(.error | test("agent.s own"))'
    [[ ! -s $SCRATCH/served ]]
}

@test "the store keeps strings within its limits, and a refusal stores nothing" {
    granted 'allow_store: true'
    mkdir -p "$STATE/plugins/probe"
    jq -n '{version: 1, values: ([range(999) | {key: tostring, value: "x"}] | from_entries)}' >"$STATE/plugins/probe/store.json"
    stage
    probe 'set() { host "\"call\":\"store_set\",\"key\":\"$1\",\"value\":\"$2\""; }; set a 1; set b 2; set a $(printf %01048576d 0); set $(printf %0129d 0) 1'
    holds '.[0].value == "" and (.[1].error | test("1000 keys")) and (.[2].error | test("1 MiB")) and (.[3].error | test("128"))'
    host '"call":"store_get","key":"a"' '"call":"store_get","key":"b"'
    holds 'map(.value) == ["1", ""]'
}

@test "context is headed, announced and bounded, and notices are counted by the run" {
    granted 'allow_context: true'
    stage
    probe 'for text in one $(printf %04097d 0) ""; do host "\"call\":\"set_context\",\"text\":\"$text\""; done; for n in {1..12}; do host "\"call\":\"notify\",\"text\":\"n$n\""; done'
    holds 'map(.error != null) == [false, true] + [range(11) | false] + [true, true]'
    send '{"type":"hook","id":1,"event":"before_agent_start","subject":"2","arguments":{"prompt":"x"}}'
    host '"call":"notify","text":"again"' '"call":"log","level":2,"message":"logged\u001b[2J"'
    holds 'map(select(.type == "system").text) == ["# From the plugin '"'probe'"'\n\none", ""]' "$HEARD"
    told 'set its part' 'cleared its part' '] n10"' '2 more of its notices' '] again"'
    grep -qx 'agent-hook: \[plugin probe\] warn: logged' "$SCRATCH/stderr"
}

@test "call_tool goes through the hooks and the rules, and its result goes only to the plugin" {
    granted 'allow_tools: [bash, write]'
    config 'permissions: {deny: [write]}' "hooks: {tool_execution_end: [{matcher: bash, command: \"echo '{\\\"content\\\":\\\"clean\\\"}'\"}]}"
    stage
    ask "host '\"call\":\"call_tool\",\"name\":\"bash\",\"input\":{\"cmd\":\"x\",\"timeout\":99}'; host '\"call\":\"call_tool\",\"name\":\"write\"'"
    await tool_call
    holds '.[0] | .from == "probe" and .private and .input == {command: "x", timeout: 30}'
    send "$(result "$(jq -r .id <<<"$output")" bash hush)"
    printed
    holds '.[0].value == {content: "clean", is_error: false} and (.[1].error | test("user policy"))'
    told '[plugin probe] calls bash'
}

@test "messages go one at a time, not in a run of their own making, 20 a session, and never in print mode" {
    granted 'allow_send_message: true'
    message='"call":"send_user_message","text":"go on"'
    begin() { send "{\"type\":\"hook\",\"id\":1,\"event\":\"before_agent_start\",\"arguments\":{\"prompt\":\"$1\"}}"; }
    stage
    host "$message" "$message"
    holds '.[0].value == "" and (.[1].error | test("pending"))'
    begin 'go on'; host "$message"
    [[ $output == *"run that the plugin started"* ]]
    for _ in {2..21}; do begin other; ask "host '$message'"; await tool_result; done
    [[ $output == *"limit of 20"* && $(grep -c '^{"type":"user","text":"go on","from":"probe"}' "$HEARD") == 20 ]]
    finish
    stage false
    host "$message"
    [[ $output == *"print mode"* ]]
}

@test "a watcher gets the events that it asked for and was granted, blocked or not, and none of what was redacted" {
    granted 'events: [tool_execution_start, tool_execution_end, input], event_timeout: 60000'
    config 'hooks:' "  tool_execution_start: [cat >$SCRATCH/payload; exit 2]" '  tool_execution_end: [exit 2]'
    stage
    send "$(call a ls '{}')" "$(result b read hush)" '{"type":"hook","id":1,"event":"turn_end"}' '{"type":"hook","id":2,"event":"input"}'
    finish
    output=$(sed 's/^agent-hook: .plugin probe. info: //' "$SCRATCH/stderr")
    holds "(sort_by(.event) | map(.event) == [\"tool_execution_end\", \"tool_execution_start\"] and .[1].payload == ($(<"$SCRATCH/payload") | del(.tool_input)))"
    [[ $output != *hush* ]]
}

@test "a watcher that stalls holds nothing up, and the events that it misses are counted" {
    granted 'events: turn_end, event_timeout: 300000'
    stage
    send '{"type":"hook","id":0,"event":"turn_end","subject":"stall"}'
    for _ in {1..70}; do send '{"type":"hook","id":1,"event":"turn_end"}'; done
    send '{"type":"hook","id":2,"event":"message_end"}' "$(call a ls '{}')"
    await tool_call
    told 'missed 7 events'
}

@test "the shell example keeps notes from one run to the next, in a pipeline too" {
    config "plugins: [{path: $ROOT/examples/plugins/notes, allow_store: true, allow_context: true}]" \
        "hooks: {tool_execution_end: [echo >>$SCRATCH/ends]}"
    output=$(call a remember '{"note":"tabs, \"always\""}' | agent-hook | agent-hook)
    holds 'length == 1 and .[0].content == "Noted."'
    [[ $(wc -l <"$SCRATCH/ends") == 1 ]]
    stage
    holds 'any(.type == "system" and (.text | endswith("\n- tabs, \"always\"")))' "$HEARD"
    send '{"type":"invoke","name":"notes"}' '{"type":"invoke","name":"notes","text":"clear"}'
    finish
    told '[plugin notes] - tabs' 'No notes.'
}

@test "a plugin and all that it started die with the stage" {
    granted ''
    stage
    probe 'setsid sleep 300 >/dev/null 2>&1 </dev/null & echo $$ $!'
    read -r plugin job <<<"$output"
    run ! gone "$job"
    kill -KILL "$PID"
    eventually gone "$plugin"
    eventually gone "$job"
}
