#!/usr/bin/env bats
# Undo by the journal, with one tool stage driven by records.
# shellcheck disable=SC2016 # the commands are for later
load ../support/common
load ../agent/undo
load checkpoints

repository() {
    git config --global user.name Test
    git config --global user.email test@example.com
    git init -q -b main .
    echo one >f
    git add -A
    git commit -qm first
}

@test "random commands of two sessions and an outsider: one session's are undone and redone exactly" {
    python3 -IS "$BATS_TEST_DIRNAME/undo_at_random.py" "${SEED:-1}"
}

@test "so they are for a user whom modes can stop" {
    ((EUID == 0)) || skip "the test above has run as such a user"
    copy_programs "$SCRATCH" agent-tool
    cp "$BATS_TEST_DIRNAME/undo_at_random.py" "$SCRATCH/bin"
    chown -R nobody "$SCRATCH"
    PATH=$SCRATCH/bin:$PATH setpriv --reuid nobody --regid 65534 --clear-groups \
        python3 -IS "$SCRATCH/bin/undo_at_random.py" "${SEED:-3}"
}

@test "a removed file that its owner cannot read comes back" {
    echo kept >closed; chmod 0 closed
    if ((EUID == 0)); then
        copy_programs "$SCRATCH" agent-tool
        chown -R nobody "$SCRATCH"
        PATH=$SCRATCH/bin:$PATH
        export WRAPPER='setpriv --reuid nobody --regid 65534 --clear-groups'
    fi
    checkpoints "begin r" '$rm -f closed' '![[ ! -e closed ]]' "end r" "undo r"
    [[ $(stat -c %a closed) == 0 ]]
    chmod 600 closed
    [[ $(<closed) == kept ]]
}

@test "what is ignored or large comes back after git clean, as does all of .git" {
    printf '%s\n' .env '*.sqlite' 'assets/' tracked.log >.gitignore
    echo '*' >"$HOME/.gitignore"
    echo kept >tracked.log
    repository
    git add -f tracked.log
    mkdir assets; echo KEY=decoy >.env; head -c 20000000 /dev/urandom >assets/large
    python3 -ISc 'import sqlite3; sqlite3.connect("dev.sqlite").execute("create table t (x)")'
    echo '#!/bin/sh' >.git/hooks/pre-commit
    first=$(picture)
    checkpoints "begin r" '$git clean -fdx; echo new >tracked.log; rm -rf .git' "end r" '![[ ! -e .git ]]' "undo r"
    holds 'last | .partial == false and (.text | test("create .git/ \\([0-9]+ paths\\)"))' "$ANSWERS"
    same_as "$first"
    git fsck
    checkpoints "redo r" '![[ $(ls -A | xargs) == ".gitignore f tracked.log" ]]' "undo r"
    same_as "$first"
}

@test "a dropped stash, a deleted branch and a commit are undone, though git status ran since" {
    repository
    git branch side; echo stashed >f; git stash -q
    checkpoints "begin r" '$git stash drop; git branch -D side; echo x >g; git add g; git commit -m g' "end r" \
        '!git rev-parse HEAD >"$SCRATCH/made"; touch -d yesterday f; git status' "undo r"
    holds 'last | .partial == false and .left == ""' "$ANSWERS"
    [[ $(git stash show -p) == *+stashed* ]]
    [[ $(git log --format=%s side main) == first ]]
    [[ $(git status --porcelain) == '' ]]
    git cat-file -e "$(<"$SCRATCH/made")"
    checkpoints "redo r"
    [[ $(git rev-parse HEAD) == "$(<"$SCRATCH/made")" ]]
}

@test "a repository that has moved on only gets back what is missing" {
    repository
    git branch side
    checkpoints "begin r" '$git branch -D side; git commit --allow-empty -m ours; git init made' "end r" \
        '!git commit -q --allow-empty -m mine; git -C made commit -q --allow-empty -m mine' "undo r" "undo r keep"
    holds '.[-2].conflicts | test("keep .git/") and test("keep made/.git/")' "$ANSWERS"
    holds 'last.partial' "$ANSWERS"
    [[ $(git log --format=%s | xargs) == "mine ours first" ]]
    [[ $(git log --format=%s side) == first ]]
    [[ $(git -C made log --format=%s) == mine ]]
}

@test "a hook that was taken away comes back with neither undo nor redo" {
    repository
    config 'allow_git_hooks: true'
    checkpoints "begin r" '$echo ran >.git/hooks/pre-commit; echo two >f' "end r" \
        '!mv .git/hooks/pre-commit "$SCRATCH"' "undo r" '![[ $(<f) == one ]]' "redo r"
    [[ $(<f) == two ]]
    [[ ! -e .git/hooks/pre-commit ]]
}

@test "somebody else's edit in mid-prompt stays, whichever file it is to" {
    echo old | tee ours both after theirs >/dev/null
    checkpoints "begin r" '$echo new | tee ours both after; mkdir theirs; rm missing' \
        '!echo mine | tee -a both after theirs missing' '$echo more >>both' "end r" "undo r" "undo r keep"
    holds '.[-2].conflicts == "keep after (changed since)\n"' "$ANSWERS"
    holds 'last | .partial and (.left | test("in part: both"))' "$ANSWERS"
    [[ $(cat ours both after theirs missing | xargs) == "old new mine new mine old mine mine" ]]
}

@test "a rewrite of the same size is undone, however soon after somebody else's it comes" {
    mkfifo "$SCRATCH/ready" "$SCRATCH/go"
    config "allow_write: [$SCRATCH/ready, $SCRATCH/go]"
    just_before() {
        bash -c 'for f in {1..30}; do read -r <&4; echo old >"$f"; echo >&5; done' 4<>"$SCRATCH/ready" 5<>"$SCRATCH/go"
    }
    checkpoints "begin r" '!background just_before' \
        '$for f in {1..30}; do echo >&4; read -r <&5; echo new >$f; done 4>../ready 5<../go' "end r" "undo r"
    holds 'last.count == 30' "$ANSWERS"
    [[ $(sort -u {1..30}) == old ]]
}

@test "a later build's changes to ignored files stop nothing, and the patch leaves such files out" {
    echo out/ >.gitignore; mkdir out; echo old | tee f out/a out/b >/dev/null
    checkpoints "begin r" '$echo new | tee f out/a out/b' "end r" "diff r" '!echo rebuilt >out/a' "undo r"
    holds '.[-2] | (.text | test("out/") | not) and .left == "not shown: out/ (2 paths; ignored)\n"' "$ANSWERS"
    holds 'last | .partial and .left == "keep out/a (changed since)\n"' "$ANSWERS"
    [[ $(cat f out/a out/b | xargs) == "old rebuilt old" ]]
}

@test "a job's writes to a file that it holds open belong to the prompt in which they come" {
    mkfifo "$SCRATCH/go"
    echo old >log
    job='(exec 9>>log; while read -r line; do echo $line >&9; done <'"$SCRATCH"'/go) >/dev/null 2>&1 &'
    checkpoints "begin a" "\$$job" '!exec {GO}>"$SCRATCH/go"' "end a" \
        '!echo between >&$GO; eventually grep -q between log' \
        "begin b" '!echo second >&$GO; eventually grep -q second log' "end b" \
        "undo b" '![[ $(xargs <log) == "old between" ]]' "undo a"
    [[ $(<log) == old ]]
}

@test "a command of the user's between prompts belongs to neither" {
    checkpoints "begin r" '$echo x >made' "end r" '$echo x >typed' "undo r"
    [[ $(ls) == typed ]]
}

@test "granted folders are covered, /tmp is not, and what comes from there is not deleted" {
    mkdir "$SCRATCH/granted"; echo old >"$SCRATCH/granted/f"; mkdir dir; echo old >dir/f
    config "allow_write: [$SCRATCH/granted]"
    tmp=$(mktemp -d /tmp/agent-test.XXXXXX)
    echo only >"$tmp/precious"
    [[ $(stat -c '%d %W' "$tmp") == "$(stat -c %d .) "[1-9]* ]] || { rm -r "$tmp" && skip "/tmp is another disk"; }
    checkpoints "begin q" '$true' "end q" "begin r" \
        "\$echo new >../granted/f; mv dir $tmp; echo new >$tmp/dir/f; mv $tmp/precious ." "end r" "undo r"
    found=$(cat "$SCRATCH/granted/f" dir/f "$tmp/dir/f" precious | xargs)
    rm -r "$tmp"
    [[ $found == "old old new only" ]]
    holds 'last | .partial and (.left | test("precious \\(moved from"))' "$ANSWERS"
}

@test "large files are moved and removed without a copy, and programs see no extra link" {
    config 'checkpoint_limit: 1'
    mkdir data; head -c 17000000 /dev/urandom >data/a; head -c 2000000 /dev/urandom >b
    first=$(picture)
    checkpoints "begin r" '$mv data moved && chmod 600 moved/a && [ $(stat -c %h moved/a) = 1 ] && rm b' "end r" \
        '!(($(du -sk "$STATE/checkpoints" | cut -f1) < 2500))' "undo r" '!same_as "$first"' "redo r" \
        "begin s" '$rm -r moved' "end s" "undo s" "undo r"
    holds 'all(.is_error != true and .partial != true)' "$ANSWERS"
    same_as "$first"
}

@test "a change that there is no room to undo is refused, and says why" {
    config 'checkpoint_limit: 1'
    head -c 2000000 /dev/urandom >large
    first=$(picture)
    checkpoints "begin r" '$echo x >large' '$truncate -s0 large' '$ln large other && echo x 1<>other' "end r" "undo r"
    holds 'map(select(.type == "tool_result").content | test("could not bring back.*checkpoint_limit")) ==
           [true, true, true]' "$ANSWERS"
    same_as "$first"
}

@test "removing more than the limit leaves room for edits, and a large log can be appended to" {
    config 'checkpoint_limit: 1'
    mkdir built; head -c 1500000 /dev/urandom | split -b 5000 - built/
    head -c 2000000 /dev/urandom >log; seq 2000 >source
    first=$(picture)
    checkpoints "begin r" '$rm -r built' '$echo x >source' "end r" "undo r"
    holds 'all(.is_error or .partial | not)' "$ANSWERS"
    same_as "$first"
    checkpoints "begin q" '$echo x >>log' '$echo x >log' "end q" "undo q"
    holds 'map(select(.type == "tool_result").is_error) == [false, true]' "$ANSWERS"
    holds '.[-1] | .partial and (.left | test("log"))' "$ANSWERS"
    [[ $(stat -c %s log) == 2000002 ]]
}

@test "a database comes back whole, and not while it is open" {
    cat >"$SCRATCH/db.py" <<'END'
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
for statement in sys.argv[2:]:
    if statement == "die":
        os._exit(0)
    print(*[row[0] for row in db.execute(statement)])
END
    cp "$SCRATCH/db.py" .
    db() { python3 -IS db.py "$@"; }
    db plain 'create table t (x)' 'insert into t values (1)'
    db wal 'pragma journal_mode=wal' 'create table t (x)' 'insert into t values (1)' die
    checkpoints "begin r" '$python3 -IS db.py wal "delete from t"
        python3 -IS db.py plain "pragma cache_size=1" begin "update t set x = zeroblob(99999)" die' "end r" \
        '!exec {OPEN}<plain' "undo r" '!exec {OPEN}<&-' "undo r"
    holds '.[-2].conflicts | test("plain \\(the database is open") and test("plain-journal")' "$ANSWERS"
    [[ ! -e plain-journal ]]
    [[ $(db plain 'pragma integrity_check' 'select x from t' | xargs) == "ok 1" ]]
    [[ $(db wal 'pragma integrity_check' 'select x from t' | xargs) == "ok 1" ]]
}

@test "a database that is removed under a live writer comes back sound" {
    cat >"$SCRATCH/writer.py" <<'END'
import sqlite3
db = sqlite3.connect("db", isolation_level=None)
db.executescript("pragma synchronous=off; pragma cache_size=1; create table t (n, x)")
db.executemany("insert into t values (0, randomblob(3000))", [()] * 20)
open("../ready", "w").close()
while True:
    db.execute("update t set n = n + 1, x = randomblob(3000)")
    sum(range(20000))
END
    background python3 -IS "$SCRATCH/writer.py" 2>/dev/null
    eventually test -e "$SCRATCH/ready"
    checkpoints "begin r" '$rm db' '!kill -KILL $PID 2>/dev/null; eventually gone $PID; rm -f db-journal' \
        "end r" "undo r keep"
    run -0 python3 -ISc 'import sqlite3
db = sqlite3.connect("db")
print(*db.execute("pragma integrity_check").fetchone(), *db.execute("select count(distinct n) from t").fetchone())'
    [[ $output == "ok 1" ]]
}

@test "hard links, FIFOs, attributes and a rewrite that keeps the file's time all come back" {
    echo a >a; ln a b; mkfifo fifo; echo old >same; touch -d 2020-01-01 same
    python3 -ISc 'import os; os.setxattr("a", "user.note", b"kept")' || skip "no extended attributes here"
    checkpoints "begin r" '$echo more >>a; echo again >>b; rm a b fifo; echo new >same; touch -d 2020-01-01 same' \
        "end r" "undo r"
    [[ $(cat a same | xargs) == "a old" ]]
    [[ a -ef b ]]
    [[ -p fifo ]]
    python3 -ISc 'import os; assert os.getxattr("a", "user.note") == b"kept"'
}

@test "the store is private, and tools can neither read it nor lead undo out of the workspace" {
    mkdir dir "$SCRATCH/outside"; echo old >dir/f; echo new >"$SCRATCH/outside/f"
    checkpoints "begin r" '$echo new >dir/f' "\$cat $STATE/checkpoints/*/*" "end r" \
        '!rm -r dir; ln -s "$SCRATCH/outside" dir' "undo r keep"
    holds '.[2] | .is_error and (.content | test("journal 2") | not)' "$ANSWERS"
    [[ $(<"$SCRATCH/outside/f") == new ]]
    [[ $(find "$STATE/checkpoints" ! -type l -perm /077) == '' ]]
}

@test "a copy is on the disk before the change is let through" {
    echo old >f
    skip_leak_check # it does not work under strace
    WRAPPER="strace -fyqq -o $SCRATCH/trace -e trace=fdatasync,write" checkpoints "begin r" '$echo new >f' "end r"
    [[ $(grep -Eo 'fdatasync.*r\.journal|work/f>, "new' "$SCRATCH/trace" | head -1) == fdatasync* ]]
}

@test "after a power cut, damage is found and told, and the next prompt is covered in full" {
    echo old | tee a b c >/dev/null
    checkpoints "begin empty" '$echo new >a' "end empty" "begin torn" '$echo new >b' '$echo new >c' "end torn"
    : >"$(echo "$STATE"/checkpoints/*)/empty.journal"
    journal=$(echo "$STATE"/checkpoints/*/torn.journal)
    dd if=/dev/zero of="$journal" bs=1 seek="$(grep -abo /work/c "$journal" | cut -d: -f1)" count=4 conv=notrunc
    checkpoints "undo empty" "undo torn"
    holds '(.[0].error | test("damaged")) and .[1].partial and (.[1].left | test("damaged"))' "$ANSWERS"
    [[ $(cat a b c | xargs) == "new old new" ]]
    for file in "$STATE"/checkpoints/*/*; do : >"$file"; done
    checkpoints "begin r" '$rm a b' "end r" "undo r"
    [[ $(cat a b | xargs) == "new old" ]]
}

@test "past its limit the store drops the oldest prompts; old ones and unused stores go too" {
    config 'checkpoint_limit: 1'
    local script=()
    for n in {1..6}; do script+=("begin r$n" '$head -c 200000 /dev/urandom >f' "!cp f '$SCRATCH/f$n'" "end r$n"); done
    checkpoints "${script[@]}" "undo r6" "undo r1"
    holds 'all(.error == null) and (.[-2:] | map(.found)) == [true, false]' "$ANSWERS"
    cmp f "$SCRATCH/f5"
    mkdir -p "$STATE"/checkpoints/{unused,used}
    touch -d '31 days ago' "$STATE"/checkpoints/{*/r5.journal,.pruned,unused}
    checkpoints "begin new" "end new" "undo r5" "redo r6"
    holds 'map(.found) == [null, null, false, true]' "$ANSWERS"
    [[ ! -e $STATE/checkpoints/unused ]]
    [[ -e $STATE/checkpoints/used ]]
}

on_a_small_disk() {
    set -e
    mount -t tmpfs -o size=2m - "$SCRATCH/disk"
    export XDG_STATE_HOME=$SCRATCH/disk/state
    mkdir "$SCRATCH/disk/work"; cd "$SCRATCH/disk/work"
    local fill='!cat /dev/zero >../filler 2>/dev/null || true' free='!: >../filler'
    local whole="!cmp f '$SCRATCH/original'"
    cp "$SCRATCH/original" f
    checkpoints "$fill" "begin a" '$: >f' "$whole" "$free" "end a" \
        "begin b" "$fill" '$: >f' "$whole" "$free" '$echo new >f; echo x >made' "end b" \
        "$fill" "undo b" '![[ $(<f) == new && -e made ]]' "$free" "undo b" "$whole"
}

@test "a full disk loses nothing, whenever it comes" {
    unshare --map-root-user --mount true || skip "a small disk needs a mount namespace"
    mkdir "$SCRATCH/disk"; head -c 200000 /dev/urandom >"$SCRATCH/original"
    export SCRATCH; export -f checkpoints on_a_small_disk
    unshare --map-root-user --mount bash -c on_a_small_disk
    holds 'map((.error // .content // "") | test("No space|too full")) ==
           [true, true, false, false, true, false, false, true, false]' "$SCRATCH/answers"
}
