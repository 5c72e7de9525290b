#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2153 # the commands are for later, and coproc sets TOOL_PID
load ../support/common

# checkpoints "ACTION RUN" | "!COMMAND"...: one tool stage serves those, and any failure is ours.
checkpoints() {
    local word line
    coproc TOOL { exec agent-tool 3>&-; }
    local pid=$TOOL_PID to=${TOOL[1]} from=${TOOL[0]}
    for word; do
        if [[ $word == '!'* ]]; then eval "${word#!}" && continue || return; fi
        printf '{"type":"checkpoint","action":"%s","run":"%s","apply":%s}\n' "${word% *}" "${word#* }" \
            "$([[ $word == ??do* ]] && echo true || echo false)" >&"$to"
        while read -r line <&"$from" && echo "$line" && [[ $line != '{"type":"checkpointed"'* ]]; do :; done
    done
    exec {to}>&-
    wait "$pid"
}

@test "random changes through bash are undone and redone exactly" {
    for seed in 1 2; do
        mkdir "$seed"
        (cd "$seed"; python3 -IS "$BATS_TEST_DIRNAME/undo_at_random.py" "$seed")
    done
}

@test "so they are for a user whom modes can stop" {
    ((EUID == 0)) || skip "the test above has run as such a user"
    copy_programs "$SCRATCH" agent-tool; cp "$BATS_TEST_DIRNAME/undo_at_random.py" "$SCRATCH/bin"
    chown -R nobody "$SCRATCH"
    PATH=$SCRATCH/bin:$PATH setpriv --reuid nobody --regid 65534 --clear-groups \
        python3 -IS "$SCRATCH/bin/undo_at_random.py" 3
}

@test "what is ignored is what git ignores" {
    git init -q .; mkdir -p top; cd top
    printf '%s\n' '/top/a/b' '*.o' >../.gitignore
    echo excluded >../.git/info/exclude
    printf '\xef\xbb\xbf' >.gitignore
    printf '%s\r\n' '/c' '# d' '' 'b/**/c' '**/d/x.c  ' 'excluded/**' '[xy].?' '!x.c' '\#e' >>.gitignore
    mkdir -p {a,b,c,d}/{a,b,c,d}/{a,c}; printf '%s\n' '!*.o' 'a/' '/c/*' '!/c/x.c' >d/.gitignore
    find . -type d -printf '%p/x.c\0%p/y.c\0%p/z.o\0%p/#e\0%p/X.C\0%p/excluded\0' >"$SCRATCH/files"
    xargs -0 touch <"$SCRATCH/files"
    checkpoints "begin r" "!xargs -0 truncate -s1 <'$SCRATCH/files'" "end r" "undo r" >/dev/null
    diff <(find . -type f -size 0 -printf '%P\n' | sort) <(git ls-files -o --exclude-standard | grep -v ignore | sort)
}

@test "a large file that was only touched is not stored again, and its neighbours are" {
    seq 100000 >m; cp m "$SCRATCH"; echo old | tee a >z
    checkpoints "begin r" "!touch m && echo new | tee a >z" "end r"
    (($(cat "$STATE"/checkpoints/*/inbox | wc -c) < $(wc -c <m) + 200))
    checkpoints "begin s" "!rm a m z" "end s" "undo s"
    cmp m "$SCRATCH/m" && [[ $(cat a z) == $'new\nnew' ]]
}

@test "past its limit the store drops the oldest prompts, and a checkpoint the largest files" {
    config 'checkpoint_limit: 1'
    local script=()
    for n in {1..12}; do script+=("begin r$n" "!head -c 200000 /dev/urandom >f; cp f '$SCRATCH/f$n'" "end r$n"); done
    checkpoints "${script[@]}" "undo r12" "undo r1" >"$SCRATCH/out"
    holds 'all(.error == null) and (.[-2:] | map(.found)) == [true, false]' "$SCRATCH/out"
    cmp f "$SCRATCH/f11"
    (($(du -sk --apparent-size "$STATE/checkpoints" | cut -f1) < 1400))

    head -c 300000 /dev/zero >large; echo old >small
    checkpoints "begin r" '!echo new | tee large small' "end r" "undo r" | tail -1 >"$SCRATCH/out"
    holds '.[0].left == "not covered: large (past the limits of a checkpoint)\n"' "$SCRATCH/out"
    [[ $(<small) == old && $(<large) == new ]]
}

@test "in a tree of thousands of files, each change is found and no other" {
    mkdir -p {a,b,c}/in; touch {a,b,c}/{,in/}{1..400}; cp -a . "$SCRATCH/copy"
    run -0 checkpoints "begin r" '!echo x | tee a/1 b/in/399 c/99 >/dev/null; rm b/7 c/8; mkdir c/8' \
        '!mv a/in moved; ln -s ../moved a/in' "end r" "undo r"
    holds 'last.count == 807'
    diff -r --no-dereference . "$SCRATCH/copy"
}

@test "old prompts and the stores of unused workspaces go" {
    checkpoints "begin old" '!echo x >f' "end old" >/dev/null
    store=$(echo "$STATE"/checkpoints/*)
    mkdir -p "$STATE"/checkpoints/{unused,used}/objects
    touch -d '31 days ago' "$store"/{old.step,pruned} "$STATE"/checkpoints/{.pruned,unused}
    run -0 checkpoints "begin new" '!rm f' "end new" "undo new" "undo old"
    holds 'map(.found) == [null, null, true, false] and all(.type == "checkpointed")'
    [[ $(<f) == x && ! -e $STATE/checkpoints/unused && -e $STATE/checkpoints/used ]]
}

@test "a torn inbox is mended, and a damaged store changes no file and heals" {
    echo old >f
    checkpoints "begin a" "end a" >/dev/null
    store=$(echo "$STATE"/checkpoints/*)
    printf 'blob\ndata 99999\nhalf' >>"$store/inbox"
    echo junk >"$store/latest"
    checkpoints "begin b" '!echo new >f' "end b" "undo b" >/dev/null
    [[ $(<f) == old ]]
    rm -f "$store"/objects/pack/*; truncate -s-3 "$store/a.step"
    run -0 checkpoints "redo b" "undo a"
    holds 'length == 2 and all(.error | test("damaged"))'
    [[ $(<f) == old ]]

    checkpoints "begin c" '!echo new >f' "end c" >/dev/null
    dd if=/dev/zero of="$store/inbox" bs=1 seek=24 count=8 conv=notrunc
    run -0 checkpoints "undo c" "begin d" '!echo newer >f' "end d" "undo d"
    holds 'map(.error != null) == [true, false, false, false]'
    [[ $(<f) == new ]]
}

on_a_small_disk() {
    set -e
    mount -t tmpfs -o size=2m - "$SCRATCH/disk"
    export XDG_STATE_HOME=$SCRATCH/disk/state
    mkdir "$SCRATCH/disk/work"; cd "$SCRATCH/disk/work"
    local fill='!cat /dev/zero >../filler 2>/dev/null || true' free='!: >../filler'
    cp "$SCRATCH/original" f
    checkpoints "$fill" "begin a" "$free" "end a" "undo a" \
        "begin b" '!echo new >f; echo x >made' "$fill" "end b" "undo b" '![[ $(<f) == new ]]' "$free" \
        "undo b" "!cmp f '$SCRATCH/original' && [[ ! -e made ]]" "redo b" \
        "$fill" "undo b" '![[ $(<f) == new && -e made ]]' "$free" "undo b"
    cmp f "$SCRATCH/original"
}

@test "a full disk loses nothing, whenever it comes" {
    unshare --map-root-user --mount true || skip "a small disk needs a mount namespace"
    mkdir "$SCRATCH/disk"; head -c 200000 /dev/urandom >"$SCRATCH/original"
    export SCRATCH; export -f checkpoints on_a_small_disk
    run -0 unshare --map-root-user --mount bash -c on_a_small_disk
    holds 'map(if .error then .error | test("No space|too full") else .found end) ==
           [true, null, false, null, true, true, true, true, true, true]'
}
