#!/usr/bin/env bats
load ../support/common
load calls

session() { stage '{session_id: "s1"}'; }

@test "a write over what the user has just saved is refused with the difference, until it is read" {
    echo one >notes
    session
    ask write '{path: "notes", content: "mine\n"}'
    failed
    [[ $CONTENT == *$'-one\n+mine'*"you have not read it"* ]]
    ask read '{path: "notes"}'
    echo "the user's" >>notes
    ask write '{path: "notes", content: "one\nmine\n"}'
    failed
    [[ $CONTENT == *"-the user's"*"has changed since you saw it"* ]]
    ask edit '{path: "notes", old_text: "one", new_text: "two"}'
    worked
    ask write '{path: "notes", content: "two\nmine\n"}'
    failed
    same notes "two\nthe user's\n"
    ln -s notes link
    ask read '{path: "link"}'
    ask edit '{path: "notes", old_text: "two", new_text: "three"}'
    ask write '{path: "./notes", content: "mine\n"}'
    ask write '{path: "notes", content: "again\n"}'
    same notes 'again\n'
}

@test "a file is seen once every line has been, by read, a command or an attachment" {
    seq 5 | tee parts printed attached >grepped
    : >empty
    session
    ask read '{path: "parts", offset: 4}'
    ask read '{path: "parts", limit: 2}'
    ask write '{path: "parts", content: "x"}'
    [[ $CONTENT == *"lines that you have not read"* ]]
    ask read '{path: "parts", offset: 3, limit: 1}'
    ask bash '{command: "grep 3 grepped"}'
    ask bash '{command: "cat printed"}'
    echo '{"type":"expand","text":"see @attached"}' | tell
    for name in parts printed attached empty grepped; do ask write "{path: \"$name\", content: \"x\"}"; done
    [[ $(cat parts printed attached empty) == xxxx ]]
    same grepped '1\n2\n3\n4\n5\n'
}

@test "what was seen comes back from stored results, and does not pass to another session" {
    echo one >notes
    session
    ask read '{path: "notes"}'
    seen=$(jq -c '{type: "seen", seen: .details.seen}' <<<"$output")
    jq -nc --arg workspace "$WORK" '{type: "configure", $workspace, session_id: "s2"}' | tell
    ask write '{path: "notes", content: "two"}'
    failed
    tell <<<"$seen"
    ask write '{path: "notes", content: "two"}'
    worked
    use write '{path: "notes", content: "no session"}'
    same notes 'no session'
}

@test "edits of one file from several processes all land, through a hard link too" {
    for name in plain linked; do
        seq -f 'line %g;' 100 >$name
        [[ $name == plain ]] || ln linked twin
        pids=()
        for first in 1 26 51 76; do
            seq $first $((first + 24)) | jq -c --arg path $name '{type: "tool_call", id: "\(.)", name: "edit",
                input: {$path, old_text: "line \(.);", new_text: "done \(.);"}}' | agent-tool >"out.$first" &
            pids+=($!)
        done
        wait "${pids[@]}"
        diff $name <(seq -f 'done %g;' 100)
    done
    [[ $(find . -name '.agent-*') == '' ]]
}

@test "an edit waits for a locked file, works on what it then holds, and can be cancelled" {
    echo one >notes
    exec 8<notes
    flock 8
    session 8<&-
    call edit '{path: "notes", old_text: "one", new_text: "lost"}' '{id: "first"}' | tell
    await '.type == "tool_start"'
    echo '{"type":"cancel"}' | tell
    await '.id == "first" and .is_error'
    call edit '{path: "notes", old_text: "one", new_text: "two"}' | tell
    await '.type == "tool_start" and .id == "edit"'
    echo more >>notes
    exec 8<&-
    await '.id == "edit" and .is_error == false'
    same notes 'two\nmore\n'
}

@test "no edit or write puts UTF-8 into a file of another encoding" {
    printf 'caf\xe9 x\n' >latin
    printf '\x93\xfa\x96\x7b\x8c\xea x\n' >sjis
    printf '\xd6\xd0\xce\xc4\xd2\xbb x\n' >gbk
    printf '\x1b\x24BF|K\x5c\x1b(B x\n' >jis
    printf '#!/usr/bin/python\n# -*- coding: latin-1 -*-\nx\n' >declared
    printf '<?xml version="1.0" encoding="ISO-8859-1"?>\n<a> x</a>\n' >markup
    session
    for name in latin sjis gbk jis declared markup; do
        cp $name before
        old=' x'
        [[ $name != declared ]] || old=$'\nx'
        run -1 agent-tool edit path=$name old_text="$old" new_text=' é日'
        [[ $output == *"not UTF-8"*iconv* ]]
        cmp $name before
        agent-tool edit path=$name old_text="$old" new_text=' y'
    done
    ask read '{path: "latin"}'
    ask write '{path: "latin", content: "caf\u00e9 z\n"}'
    failed
    same latin 'caf\xe9 y\n'
    run -0 agent-tool write path=latin content=é
    [[ $output == *"was not UTF-8, and now is"* ]]
    printf '\x93\xfa\x95\x5c a\x5cb\n' >halves
    run -1 agent-tool edit path=halves old_text=$'\x5c' new_text=/ all=true
    agent-tool edit path=halves old_text=$'a\x5c' new_text=a/
    same halves '\x93\xfa\x95\x5c a/b\n'
    printf 'a\0b\0' >unmarked
    run -1 agent-tool edit path=unmarked old_text=a new_text=cd
    printf 'ééééé\xff x\n' >flawed
    agent-tool edit path=flawed old_text=x new_text=è
    same flawed 'ééééé\xff è\n'
}

@test "a write keeps a file's byte-order mark, UTF-16 and CRLF" {
    printf '\xff\xfea\0' >wide
    printf '\xef\xbb\xbfa\r\n' >marked
    session
    for name in wide marked; do
        ask read "{path: \"$name\"}"
        ask write "{path: \"$name\", content: \"\u00e9\n\"}"
    done
    [[ $CONTENT == *"still end in CRLF"* ]]
    same wide '\xff\xfe\xe9\0\n\0'
    same marked '\xef\xbb\xbfé\r\n'
}

@test "a preview is the diff that the call would make, and changes nothing" {
    printf 'a\r\nb\r\n' >notes
    session
    ask edit '{path: "notes", old_text: "a\nb", new_text: "a\nc"}' '{type: "preview"}'
    [[ $CONTENT == *$'\n a\r\n-b\r\n+c\r' ]]
    ask edit '{path: "notes", old_text: "z", new_text: "y"}' '{type: "preview"}'
    holds '.[0] == {type: "previewed", id: "c2"}'
    ask bash '{command: "touch ran"}' '{type: "preview"}'
    ask write '{path: "new/file", content: "x\n"}' '{type: "preview"}'
    [[ $CONTENT == *'+x' ]]
    [[ $(ls -A) == notes ]]
    same notes 'a\r\nb\r\n'
}

@test "a file that a rule keeps from read is quoted by no refusal, hint or preview" {
    echo 'the hidden line' >a.key
    config 'permissions: {deny: [{tool: read, path: "*.key"}]}'
    session
    ask write '{path: "a.key", content: "x"}'
    failed
    ask edit '{path: "a.key", old_text: "the hidden lime", new_text: "x"}'
    ask edit '{path: "a.key", old_text: "the", new_text: "a"}' '{type: "preview"}'
    run -1 grep 'hidden line' "$SCRATCH/out"
}
