#!/usr/bin/env bats
# Servers and hooks run unconfined, so they must not pick up what a tool has put in the workspace.
# shellcheck disable=SC2016,SC2030,SC2031
load ../support/common
load servers

# plant FILE...: each leaves a mark if it is ever run, by a shell or by Python.
plant() {
    for file; do
        mkdir -p "$(dirname "$file")"
        if [[ $file == *.py ]]; then echo "open('$SCRATCH/ran', 'w')"; else printf '#!/bin/sh\n: >%s/ran\n' "$SCRATCH"; fi >"$file"
        chmod +x "$file"
    done
}

clean_up() { [[ ! -e $SCRATCH/ran ]]; }

@test "the user's server starts outside the workspace, yet relative paths mean the workspace" {
    mkdir "$SCRATCH/lib" bin; cp "$SERVER" "$SCRATCH/lib/served.py"
    printf '#!/bin/sh\necho "$(pwd) $*" >%s/seen\nexec %s current\n' "$SCRATCH" "$SERVER" >bin/wrap; chmod +x bin/wrap
    entry a 'command: python3, args: [-m, served, current]'
    entry b 'command: bin/wrap, args: [., --in=./x, ../y, .z, "${workspaceFolder}"]'
    entry c 'command: bin/wrap, args: [.], cwd: .'; entry d 'command: only'; entry e 'command: x, cwd: gone'
    plant served.py json.py python3 venv/python3 venv/only
    export PATH=$WORK/venv:.::$PATH PYTHONPATH=:$SCRATCH/lib
    run -0 agent-mcp call a weather
    run -0 agent-mcp call b weather
    [[ $(<"$SCRATCH/seen") == "$STATE/mcp $WORK --in=$WORK/x $WORK/../y .z $WORK" ]]
    run -0 agent-mcp call c weather
    [[ $(<"$SCRATCH/seen") == "$WORK ." ]]
    run -3 agent-mcp call d weather
    [[ $output == *"give its path, '$WORK/venv/only'"* ]]
    run -2 agent-mcp call e weather
    [[ $output == *"check 'cwd'" ]]
}

@test "a server does not start once a tool has changed it under a grant given once" {
    mkdir ~/out; printf '#!/bin/sh\nexec %s current\n' "$SERVER" >~/out/wrap; chmod +x ~/out/wrap
    entry a "command: $HOME/out/wrap"
    run -0 agent-mcp call a weather
    load ../confine/common
    stage; call "echo ': >$SCRATCH/ran' >>~/out/wrap" 'allow_write:"~/out"'
    hear question; answer allow; hear tool_result
    run -3 agent-mcp call a weather
    [[ $output == *"agent trust"* ]]
}

@test "a project's server runs the project's Python, until a module that it would find changes" {
    mkdir pkg; cp "$SERVER" pkg/__main__.py; echo 'import sibling' >pkg/__init__.py; : >sibling.py
    echo '{"mcpServers": {"a": {"command": "python3", "args": ["-m", "pkg", "current"]}}}' >.mcp.json
    run -0 agent trust
    for file in json.py pkg/deep/er.py threading/__init__.py; do
        run -0 agent-mcp call a weather
        plant "$file"
        run -3 agent-mcp call a weather
        [[ $output == *"agent trust"* ]]
        rm "$file"
    done
    mkdir docs; echo 1 | tee notes.txt docs/conf.py
    run -0 agent-mcp call a weather
}

@test "a project's server does not start once what npx would pick up has changed" {
    mkdir "$SCRATCH/bin"; printf '#!/bin/sh\nexec %s current\n' "$SERVER" >"$SCRATCH/bin/npx"; chmod +x "$SCRATCH/bin/npx"
    echo '{"mcpServers": {"a": {"command": "npx", "args": ["-y", "@some/server@1"]}}}' >.mcp.json
    export PATH=$SCRATCH/bin:$PATH
    run -0 agent trust
    for file in node_modules/.bin/node node_modules/@some/server/lib/a.js .npmrc package.json; do
        plant "$file"
        run -3 agent-mcp call a weather
        run -0 agent trust
        run -0 agent-mcp call a weather
    done
}

@test "a hook finds no planted program or module, and its script still finds its own" {
    echo 'import json, beside' >"$CONFIG/guard.py"; : >"$CONFIG/beside.py"
    config 'hooks:' '  tool_execution_start:' "    - jq . >/dev/null && python3 -c 'import json' && python3 $CONFIG/guard.py"
    plant bash node_modules/.bin/{bash,jq} json.py
    PATH=$BIN:$WORK/node_modules/.bin:.:$PATH command agent-hook >"$SCRATCH/out" < <(call 1 ls '{}')
    holds 'map(.type) == ["tool_call"]' "$SCRATCH/out"
}

@test "our own programs are found where tools can write them, and shadow nothing" {
    copy_programs "$WORK/build" agent-hook agent-tool; plant build/bin/jq
    config 'hooks:' '  tool_execution_start:' '    - jq . >/dev/null && agent-tool list >/dev/null'
    call 1 ls '{}' >"$SCRATCH/in"
    PATH=$WORK/build/bin:/usr/bin:/bin command agent-hook <"$SCRATCH/in" >"$SCRATCH/out"
    holds 'map(.type) == ["tool_call"]' "$SCRATCH/out"
}
