#!/usr/bin/env bats
# shellcheck disable=SC2016 # $ENV is jq's
load ../support/common
load calls

# patch LINE...: sets PATCH.
patch() { PATCH=$(printf '%s\n' '*** Begin Patch' "$@" '*** End Patch') && export PATCH; }
apply() { patch "$@" && use apply_patch '{input: $ENV.PATCH}'; }

@test "several edits are made in order, in any agent's spelling, or none is" {
    printf 'a\nb\nb\n' >f
    use MultiEdit '{file_path: "f", edits: [{old_string: "a", new_string: "c"}, {old_string: "b", new_string: "a", replace_all: true}]}'
    [[ $CONTENT == "Edited f in 3 places, first at line 1 (-"* ]]
    same f 'c\na\na\n'
    use edit '{path: "f", edits: ([{oldText: "c", newText: "d"}, {oldText: "zebra", newText: "y"}] | tojson)}'
    [[ $CONTENT == "no edit was made, as number 2 failed: old_text was not found"* ]]
    use edit '{path: "f", edits: [7]}'
    [[ $CONTENT == *"missing parameter 'old_text'"* ]]
    same f 'c\na\na\n'
}

@test "a patch adds, updates, moves and deletes files" {
    printf 'def a():\n    return 1\n\ndef b():\n    return 1\nend\nend' >code
    printf '\xef\xbb\xbf“x”  \r\n\ty\r\n' >old; chmod 755 old
    echo gone >kept; ln -s kept link
    apply '*** Add File: new/file' '+one' '+' '+two' '*** Delete File: link' \
        '*** Update File: code' '@@ def b():' '-    return 1' '+    return 2' '@@' '-end' '+last' '*** End of File' \
        '*** Update File: old' '*** Move to: sub/moved' ' "x"' '-    y' '+    z' '@@' '+appended'
    worked
    same new/file 'one\n\ntwo\n'
    same code 'def a():\n    return 1\n\ndef b():\n    return 2\nend\nlast'
    same sub/moved '\xef\xbb\xbf“x”  \r\n\tz\r\nappended\r\n'
    [[ -x sub/moved && $(ls -A) == $'code\nkept\nnew\nsub' ]]
    holds '.[0].details.diff | [scan("\\+\\+\\+ b/(.*)")[0]] == ["new/file", "link", "code", "old", "sub/moved"]'
}

@test "a patch that fails anywhere changes nothing" {
    echo one | tee a b >"$SCRATCH/outside"
    good=('*** Update File: a' '-one' '+two' '*** Delete File: b' '*** Add File: c' '+c')
    apply "${good[@]}" '*** Update File: a' '-absent' '+x'
    [[ $CONTENT == "no file was changed: a chunk's text was not found in a"* ]]
    apply "${good[@]}" '*** Update File: ../outside' '-one' '+x'
    failed
    apply "${good[@]}" '*** Delete File: ../outside'
    failed
    apply "${good[@]}" 'stray'
    [[ $CONTENT == *"has 'stray' where it needs"* ]]
    use apply_patch '{patch: "*** Begin Patch\n*** Delete File: a\n"}'
    [[ $CONTENT == *"stops short"* ]]
    [[ $(cat a b "$SCRATCH/outside") == $'one\none\none' && $(ls -A) == $'a\nb' ]]
}

@test "apply_patch works in the shell: alone as an edit, and within a longer command" {
    mkdir sub; echo 1 >sub/f
    patch '*** Update File: f' '-1' '+2'
    use bash '{command: "cd sub && apply_patch <<\"EOF\"\n\($ENV.PATCH)\nEOF\n"}'
    holds '.[0] | .name == "edit" and (.details.diff | test("sub/f"))'
    patch '*** Update File: f' '-2' '+3'
    use shell '{command: ["apply_patch", $ENV.PATCH], workdir: "sub"}'
    patch '*** Update File: f' '-3' '+4'
    config 'tools: [bash]'
    use bash '{command: "cd sub; apply_patch <<EOF && cat f\n\($ENV.PATCH)\nEOF\n"}'
    [[ $CONTENT == $'Edited f at line 1 (-1 +1 lines)\n4\n[each command starts'* ]]
    use bash '{command: "cd sub; apply_patch <<EOF\n\($ENV.PATCH)\nEOF\ntouch ran"}'
    failed
    [[ ! -e sub/ran ]]
}

@test "a patch has the guards of write and edit" {
    echo one | tee unseen >other
    echo A_TOKEN=decoy-12345678 >.env
    printf 'caf\xe9\nx\n' >latin
    stage '{session_id: "s1"}'
    patch '*** Delete File: unseen' '*** Add File: unseen' '+two'; ask apply_patch '$ENV.PATCH'
    [[ $CONTENT == *"you have not read it"* ]]
    patch '*** Update File: other' '*** Move to: unseen' '-one' '+two'; ask apply_patch '$ENV.PATCH'
    [[ $CONTENT == *"you have not read it"* ]]
    patch '*** Add File: unseen' '+two'; ask bash '{command: "true; apply_patch <<EOF; true\n\($ENV.PATCH)\nEOF\n"}'
    [[ $CONTENT == *"as a call of its own"* ]]
    same unseen 'one\n'
    patch '*** Update File: latin' '-x' '+é'; ask apply_patch '$ENV.PATCH'
    [[ $CONTENT == *"not UTF-8"* ]]
    patch '*** Update File: .env' '*** Move to: .env.local' '-A_TOKEN=[secret:A_TOKEN]' '+B_TOKEN=[secret:A_TOKEN]'
    ask apply_patch '$ENV.PATCH'
    same .env.local 'B_TOKEN=decoy-12345678\n'
    run -1 grep decoy "$SCRATCH/out"
}
