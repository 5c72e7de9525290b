#!/usr/bin/env bats
load ../support/common
load calls

@test "an edit that matches twice changes nothing and says how to fix it" {
    printf 'x\nx\n' >notes.txt
    run -1 agent-tool edit path=notes.txt old_text=x new_text=y
    [[ $output == *"matches 2 places; include more surrounding lines"*"lines 1, 2"* ]]
    same notes.txt 'x\nx\n'
    agent-tool edit path=notes.txt old_text=x new_text=y all=true
    same notes.txt 'y\ny\n'
    run -1 agent-tool edit path=notes.txt old_text= new_text=y
    [[ $output == *"old_text is empty"* ]]
}

@test "LF matches CRLF, new lines get CRLF, and the other lines of a mixed file keep their ends" {
    printf 'a\r\nb\r\n' >dos
    agent-tool edit path=dos old_text=$'a\nb' new_text=$'x\ny\nz'
    same dos 'x\r\ny\r\nz\r\n'
    printf 'a\nb\r\nc\nd\r\n' >mixed
    agent-tool edit path=mixed old_text=$'a\nb\nc\n' new_text=$'a\n1\n2\nc\n'
    same mixed 'a\n1\r\n2\r\nc\nd\r\n'
}

@test "a byte-order mark, a byte that is not UTF-8, and UTF-16 all survive an edit" {
    printf '\xef\xbb\xbfone\ncaf\xe9\n' >marked
    agent-tool edit path=marked old_text=one new_text=two
    agent-tool edit path=marked old_text=$'\xef\xbb\xbftwo' new_text=$'\xef\xbb\xbfthree'
    same marked '\xef\xbb\xbfthree\ncaf\xe9\n'
    printf '\xff\xfea\0\r\0\n\0' >wide
    agent-tool edit path=wide old_text=a new_text=$'b\nc'
    same wide '\xff\xfeb\0\r\0\n\0c\0\r\0\n\0'
}

@test "a unique match with other indentation applies, in the file's own" {
    printf 'all:\n\tmake one\n\tmake two\n' >Makefile
    run -0 agent-tool edit path=Makefile old_text=$'all:\n    make one' new_text=$'all:\n    make 1 \\\n        more'
    [[ $output == *"differed in indentation"* ]]
    same Makefile 'all:\n\tmake 1 \\\n\t\tmore\n\tmake two\n'
    printf 'def f():\r\n    if a:\r\n        b()\r\n\r\n    c()\r\n' >code
    agent-tool edit path=code old_text=$'if a:\n    b()\n' new_text=$'if a:\n    b()\n\nelse:\n    d()\n'
    agent-tool edit path=code old_text=$'\tc()' new_text=$'\te()\ng()'
    same code 'def f():\r\n    if a:\r\n        b()\r\n\r\n    else:\r\n        d()\r\n\r\n    e()\r\ng()\r\n'
    printf '  a\n  b\n    a\n    b\nx\n  y\n' >unclear
    run -1 agent-tool edit path=unclear old_text=$'a\nb' new_text=c
    run -1 agent-tool edit path=unclear old_text=$'x\ny' new_text=c
}

@test "a near miss shows the nearest text with its white space" {
    printf 'all:\n\tmake one\n\tmake two\n' >Makefile
    run -1 agent-tool edit path=Makefile old_text=$'all:\n    make once' new_text=x
    [[ $output == *$'\n2|→make one' ]]
    run -1 agent-tool edit path=Makefile old_text='quite unlike' new_text=x
    [[ $output == *"read the file again"* ]]
    run -1 agent-tool edit path=Makefile old_text=make-1 new_text=$'make one\n\tmake two'
    [[ $output == *"new_text is there already"* ]]
}

@test "a loose match changes only its span, and the diff is of the real bytes" {
    printf '“top”  \nsay “hi”  \nnext\n“end” \n' >notes
    cp notes copy
    use edit '{path: "notes", old_text: "say \"hi\"\nnext", new_text: "say \"hi\"\nlast"}'
    same notes '“top”  \nsay “hi”  \nlast\n“end” \n'
    [[ $CONTENT == *"line 3 (-1 +1 lines)"* ]]
    diff <(jq -j .details.diff <<<"$output") <(diff -u --label a/notes --label b/notes copy notes)
}

@test "links survive a write, and one that leads outside the policy is refused" {
    mkdir -p real/deep "$SCRATCH/outside"
    echo one >B.md; ln -s B.md A.md
    echo one >real/x; ln -s ../x real/deep/link; ln -s real/deep linked
    ln -s new/file dangling
    agent-tool edit path=A.md old_text=one new_text=two
    agent-tool edit path=linked/link old_text=one new_text=two
    agent-tool write path=dangling content=two
    [[ -L A.md && -L real/deep/link && -L dangling && $(cat B.md real/x new/file) == $'two\ntwo\ntwo' ]]

    echo one >"$SCRATCH/outside/file"; ln -s "$SCRATCH/outside/file" out
    run -3 agent-tool edit path=out old_text=one new_text=two
    [[ $output == *"--allow-write $SCRATCH/outside"* ]]
    use write '{path: "../outside/sub/file", content: "x"}'
    holds '.[0] | .is_error and .details.blocked'
    [[ $(<out) == one && ! -e $SCRATCH/outside/sub ]]
    agent-tool edit path=out old_text=one new_text=two --allow-write "$SCRATCH/outside"
}

@test "a write is atomic and keeps mode, owner and hard links" {
    echo old >script; chmod 751 script
    if ((EUID == 0)); then chown 1234:5678 script; fi
    before=$(stat -c '%a %u %g' script)
    exec 8<script
    use write '{path: "script", content: "new\n"}'
    holds '.[0].details.diff | endswith("-old\n+new\n")'
    [[ $(cat <&8) == old && $(<script) == new && $(stat -c '%a %u %g' script) == "$before" ]]
    ln script twin
    agent-tool write path=script content=x
    same twin x
    (umask 027; agent-tool write path=a/b/c content=)
    [[ $(stat -c %a a/b a/b/c) == $'750\n640' && $(ls -A) == $'a\nscript\ntwin' ]]
}

@test "a write keeps extended attributes and ACLs" {
    echo old >file
    python3 -IS - <<'PYTHON' || skip "this file system has no user attributes or no ACLs"
import os, struct
os.setxattr("file", "user.tag", b"kept")
rows = [(1, 6, -1), (2, 6, os.getuid()), (4, 4, -1), (16, 6, -1), (32, 0, -1)]
os.setxattr("file", "system.posix_acl_access", b"\2\0\0\0" + b"".join(struct.pack("<HHi", *r) for r in rows))
PYTHON
    list='import os; print(sorted((n, os.getxattr("file", n)) for n in os.listxattr("file")))'
    before=$(python3 -ISc "$list")
    agent-tool edit path=file old_text=old new_text=new
    [[ $(<file) == new && $(python3 -ISc "$list") == "$before" ]]
}

@test "a write that runs out of room leaves the old file whole" {
    echo old >file; echo old >linked; ln linked twin
    for name in file linked; do
        run -1 prlimit --fsize=1000 agent-tool write path=$name content="$(printf %5000s x)"
        [[ $output == *"cannot write"* && $(<$name) == old ]]
    done
    [[ $(ls -A) == $'file\nlinked\ntwin' ]]
}

@test "a name in another Unicode form is found and reported, unless that is ambiguous" {
    mkdir $'cafe\xcc\x81'
    echo one >$'cafe\xcc\x81/9\xe2\x80\xafAM.txt'
    use edit '{path: "caf\u00e9/9 AM.txt", old_text: "one", new_text: "two"}'
    [[ $CONTENT == *$'on disk is \'cafe\xcc\x81/9\xe2\x80\xafAM.txt'* ]]
    run -0 agent-tool read path='café/9 AM.txt'
    [[ $output == two ]]
    touch $'cafe\xcc\x81/9\xc2\xa0AM.txt'
    run -1 agent-tool read path='café/9 AM.txt'
}

@test "a path under a mistaken folder fails, and names what its end is here" {
    mkdir config
    echo one | tee a.json >config/a.json
    use edit '{path: "/no/where/config/a.json", old_text: "one", new_text: "two"}'
    [[ $CONTENT == *"did you mean 'config/a.json'?"*'No such file'* && $(<config/a.json) == one ]]
    use read '{path: "main/a.json"}'
    [[ $CONTENT == *"did you mean 'a.json'?"* && $CONTENT != *$'\none'* ]]
    use read '{path: "config/b.json"}'
    [[ $CONTENT == 'cannot read'* ]]
    use write '{path: "main/a.json", content: "new"}'
    [[ $CONTENT != *'did you mean'* && $(<main/a.json) == new ]]
}

@test "write makes no twin of a file or folder in another Unicode form, and guesses no further" {
    local folder=$'cafe\xcc\x81'
    mkdir "$folder"
    echo old | tee "$folder"/$'9\xe2\x80\xafAM' >"$folder/it’s é"
    use write '{path: "caf\u00e9/9 AM", content: "new"}'
    [[ $CONTENT == *"on disk is '$folder/"* && $(<"$folder"/$'9\xe2\x80\xafAM') == new ]]
    agent-tool write path='café/sub/fresh' content=new
    agent-tool write path="café/it's é" content=new
    [[ $(ls) == "$folder" && -e $folder/sub/fresh && $(<"$folder/it’s é") == old ]]
}
