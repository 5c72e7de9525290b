#!/usr/bin/env bats
load ../support/common
load calls

# breaks FILE GOOD BAD COMPLAINT
breaks() {
    run -0 agent-tool write path="$1" content="$2"
    [[ $output != *saved* ]]
    run -0 agent-tool edit path="$1" old_text="$2" new_text="$3"
    [[ $output == *"does not parse: "*"$4"* ]]
    [[ $(<"$1") == "$3" ]]
}

@test "a change that breaks a file's syntax is saved, and its result has the error" {
    breaks a.json '{"a": 1}' $'{"a": 1,\n}' 'line 2'
    breaks a.py 'def f(): pass' $'x = 1\ndef f(: pass' 'line 2: '
    breaks a.sh 'if a; then b; fi' 'if a; then b' 'unexpected end'
    use write '{path: "new.py", content: "if"}'
    worked
    [[ $CONTENT == *"does not parse: line 1"* ]]
}

@test "JavaScript is checked as a script or a module, and JSX is not" {
    command -v node || skip "node is not installed"
    breaks a.js 'import a from "a"' 'import a from "a"; f(' SyntaxError
    [[ $output != *node:internal* ]]
    run -0 agent-tool write path=b.js content='let a = <b />'
    [[ $output != *saved* ]]
}

@test "Rust is checked, in the newest edition too" {
    local owner
    owner=$(getent passwd "$UID" | cut -d: -f6)
    export RUSTUP_HOME=${RUSTUP_HOME:-$owner/.rustup}
    rustfmt --edition 2024 </dev/null || skip "rustfmt is not installed, or is old"
    breaks a.rs 'mod x; fn f() { if let A = a && b {} }' 'mod x; fn f() { let x = ; }' 'expected expression'
}

@test "only a new error is told" {
    printf 'x = 1\ndef f(: pass\n' >a.py
    run -0 agent-tool edit path=a.py old_text='x = 1' new_text=$'x = 1\ny = 2'
    [[ $output != *saved* ]]
    run -0 agent-tool edit path=a.py old_text='y = 2' new_text='  y = 2'
    [[ $output == *"another syntax error: line 2: unexpected indent"* ]]
    run -0 agent-tool write path=web/tsconfig.json content='{} // a comment'
    [[ $output != *saved* ]]
}

@test "a check runs none of the project's code, and the config adds and removes checkers" {
    mkdir bin; printf '#!/bin/sh\ntouch %s/ran\n' "$WORK" >bin/python3; chmod +x bin/python3
    echo "open('$WORK/ran', 'w')" >sitecustomize.py
    PATH=$WORK/bin:$PATH PYTHONPATH=$WORK agent-tool write path=a.py content="$(<sitecustomize.py)"
    [[ ! -e ran ]]
    config "syntax_checks: {'*.py': '', '*.x': 'touch $SCRATCH/outside 2>&-; ! grep -n bad', '*.y': missing-program}"
    breaks a.x good bad 1:bad
    [[ ! -e $SCRATCH/outside ]]
    for name in a.py a.y; do
        run -0 agent-tool write path=$name content='('
        [[ $output != *saved* ]]
    done
}
