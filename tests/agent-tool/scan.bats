#!/usr/bin/env bats
# Undo by scanning, for what no broker sees.
# shellcheck disable=SC2016 # the commands are for later
load ../support/common
load ../agent/undo
load checkpoints

@test "with the sandbox off, random commands are undone and redone exactly" {
    config 'sandbox: "off"'
    python3 -IS "$BATS_TEST_DIRNAME/undo_at_random.py" "${SEED:-2}" alone
}

@test "under another broker, the scan takes over" {
    echo old >f
    WRAPPER="agent-tool run --allow-write $SCRATCH/state -- env XDG_STATE_HOME=$SCRATCH/state" \
        checkpoints "begin r" '$echo new >f' "end r" "undo r"
    holds '.[0].blind and last.count == 1' "$ANSWERS"
    [[ $(<f) == old ]]
}

@test "it takes only what changed while it watched and no confined call ran, and is nobody else's" {
    echo old | tee hooked formatted between during other >/dev/null
    mkfifo "$SCRATCH/begun" "$SCRATCH/go"
    another_session() {
        printf '%s\n' '{"type":"configure","workspace":"'"$PWD"'","session_id":"t"}' \
            '{"type":"checkpoint","action":"begin","run":"t"}' \
            '{"type":"tool_call","id":"c","name":"bash","input":{"command":"echo theirs >other"}}' | agent-tool >/dev/null
    }
    during_the_call() { read -r <"$SCRATCH/begun" && echo mine >during && echo >"$SCRATCH/go"; }
    config "allow_write: [$SCRATCH/begun, $SCRATCH/go]"
    checkpoints "begin r" "watch r" '$echo new >formatted' '!echo tidy | tee hooked formatted; another_session' \
        "unwatch r" '!echo mine >between' "watch r" '!background during_the_call' \
        '$echo >../begun; read -r <../go' "end r" "undo r"
    run cat hooked formatted between during other
    [[ ${lines[*]} == "old old mine mine theirs" ]]
    holds 'last | .partial and (.left | test("^not covered: during .it may be somebody[^\n]*\n$"))' "$ANSWERS"
}

@test "a rewrite of the same size is found, however soon after the listing it comes" {
    local steps=() f
    for f in {1..20}; do steps+=("!echo old >$f" "watch r" "!echo new >$f" "unwatch r"); done
    # Without bats's tracing of each line, which would outlast a tick of the file times.
    (trap - DEBUG; checkpoints "begin r" "${steps[@]}" "end r" "undo r")
    [[ $(sort -u {1..20}) == old ]]
}

@test "what is ignored is what git ignores" {
    git init -q .; mkdir -p top
    printf '%s\n' '/top/a/b' '*.o' >.gitignore
    echo excluded >.git/info/exclude
    printf '\xef\xbb\xbf' >top/.gitignore
    printf '%s\r\n' '/c' '# d' '' 'b/**/c' '**/d/x.c  ' 'excluded/**' '[xy].?' '!x.c' '\#e' >>top/.gitignore
    mkdir -p top/{a,b,c,d}/{a,b,c,d}/{a,c}; printf '%s\n' '!*.o' 'a/' '/c/*' '!/c/x.c' >top/d/.gitignore
    find top -type d -printf '%p/x.c\0%p/y.c\0%p/z.o\0%p/#e\0%p/X.C\0%p/excluded\0' >files
    checkpoints "begin r" '$xargs -0 touch <files' "end r" "diff r"
    diff <(jq -r 'select(.text).text' "$ANSWERS" | sed -n 's/^diff.* b\///p' | sort) \
        <(git ls-files -o --exclude-standard top | grep -v ignore | sort)
}

@test "it covers ignored files and a repository's refs, and names the folders and large files that it does not" {
    config 'sandbox: "off"' 'checkpoint_limit: 100'
    git init -q -b main .; git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m first
    git branch side; printf 'build/\r\n*.env\ncache/\n' >.gitignore
    mkdir build cache; echo old | tee a.env build/o notes cache/only >/dev/null; truncate -s 17M huge
    checkpoints "begin r" '$echo notes >.gitignore; echo new | tee a.env build/o notes; echo x >>huge
        git branch -D side; mv cache renamed' "end r" "undo r"
    holds 'last | .partial and (.left | test("not covered: huge .over 16 MiB") and
           test("not covered: cache/ .ignored") and test("not looked into: build/"))' "$ANSWERS"
    [[ $(cat a.env build/o notes renamed/only | xargs) == "old new old old" ]]
    git rev-parse side
}

@test "a file that was only touched is not stored again, and past the limit the largest are left out" {
    config 'sandbox: "off"' 'checkpoint_limit: 4'
    seq 100000 >m; cp m "$SCRATCH"; head -c 900000 /dev/zero >large; echo old >small
    checkpoints "begin q" '$touch m' "end q" "begin r" '$rm m; echo new | tee large small' "end r" "undo r"
    (($(cat "$STATE"/checkpoints/*/scan.contents | wc -c) < $(wc -c <m) + 200))
    holds 'last.left == "not covered: large (past the limits of a checkpoint)\n"' "$ANSWERS"
    cmp m "$SCRATCH/m"
    [[ $(cat small large | xargs) == "old new" ]]
}

@test "in a tree of thousands of files, each change is found and no other" {
    config 'sandbox: "off"'
    mkdir -p {a,b,c}/in; touch {a,b,c}/{,in/}{1..400}; cp -a . "$SCRATCH/copy"
    checkpoints "begin r" '$echo x | tee a/1 b/in/399 c/99; rm b/7 c/8; mkdir c/8' \
        '$mv a/in moved; ln -s ../moved a/in' "end r" "undo r"
    holds 'last.count == 807' "$ANSWERS"
    diff -r --no-dereference . "$SCRATCH/copy"
}

@test "a store that a power cut has emptied or garbled is made good before the next change" {
    config 'sandbox: "off"'
    echo old >f; touch -d yesterday f
    for file in contents list; do
        checkpoints "begin a" '$sleep 0.02' "unwatch a" "watch a" "end a"
        : >"$(echo "$STATE"/checkpoints/*/)scan.$file"
        checkpoints "begin b" '$rm f' "end b" "undo b"
        [[ $(<f) == old ]]
    done
}
