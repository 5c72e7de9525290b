#!/usr/bin/env bats
load ../support/common
load calls

@test "read gives a window of lines and says where to go on; a shell gets them all" {
    seq 100000 >numbers
    use read '{path: "numbers", offset: 70000, limit: 2}'
    [[ $CONTENT == $'70000\n70001\n[lines 70000-70001 of 100000; more with offset=70002]' ]]
    use read '{path: "numbers"}'
    [[ $(wc -l <<<"$CONTENT") -le 2000 && $CONTENT == *"more with offset="* ]]
    use read '{path: "numbers", offset: 100001}'
    failed
    [[ $CONTENT == *"past its 100000 lines" ]]
    agent-tool read path=numbers | cmp - numbers
    [[ $(agent-tool read path=numbers offset=99999 limit=1) == 99999 ]]
    run -0 --separate-stderr bash -c 'agent-tool read path=numbers | head -1'
    [[ $output == 1 && -z ${stderr-} ]]
}

@test "read shows text however it was saved, and cuts a long line between characters" {
    printf '\xef\xbb\xbfhi' >marked; printf '\xff\xfeh\0i\0' >wide
    for name in marked wide; do use read "{path: \"$name\"}" && [[ $CONTENT == hi ]] || false; done
    printf 'caf\xe9\n' >old
    use read '{path: "old"}'
    [[ $CONTENT == $'caf\uFFFD\n[not UTF-8: write would lose'* ]]
    use edit '{path: "old", old_text: "caf\ufffd", new_text: ""}'
    [[ $CONTENT == *'stands for a byte that is not UTF-8'* ]]
    jq -nj '"a" + "😀" * 30000' >long
    use read '{path: "long"}'
    holds '.[0].content | test("line 1 of 1 is cut") and (test("\ufffd") | not) and utf8bytelength < 51200'
}

@test "an image is told by its bytes, and checked before it is sent" {
    picture real.txt
    use read '{path: "real.txt"}'
    holds ".[0].images == [{media_type: \"image/png\", data: \"$(base64 -w0 real.txt)\"}]"
    echo '<html>' >page.png
    use read '{path: "page.png"}'
    holds '.[0] | .images == null and .content == "<html>\n"'
    head -c 8 real.txt >heavy.png; truncate -s 4M heavy.png; head -c 30 real.txt >cut.png
    for pair in heavy.png:3500000 cut.png:damaged; do
        use read "{path: \"${pair%:*}\"}"
        holds ".[0] | .is_error and .images == null and (.content | test(\"${pair#*:}\"))"
    done
}

@test "what is not text is refused at once, and so is a key" {
    mkfifo pipe
    for tool in read 'edit old_text=a new_text=b' 'write content=a' 'grep pattern=a'; do
        # shellcheck disable=SC2086
        run -1 agent-tool $tool path=pipe
        [[ $output == *"regular file"* ]]
    done
    use read '{path: "/bin/sh"}'
    failed
    [[ $CONTENT == *binary* ]]
    mkdir ~/.ssh; echo decoy >~/.ssh/id_rsa
    run -3 agent-tool read path=~/.ssh/id_rsa
    [[ $output != *decoy* ]]
}

tree() {
    mkdir -p src/deep out .github
    echo out/ >.gitignore; echo '*.log' >>.gitignore
    for name in top.c src/a.c src/a.h src/deep/b.c out/gen.c run.log .github/ci.yml; do echo Needle >"$name"; done
}

@test "grep honours .gitignore, with a glob too, and says when it stops short" {
    tree
    [[ $(agent-tool grep pattern=Needle glob='*.c') == $'src/a.c:1:Needle\nsrc/deep/b.c:1:Needle\ntop.c:1:Needle' ]]
    [[ $(agent-tool grep pattern=needle path=src glob='deep/*' case_insensitive=true) == src/deep/b.c:1:Needle ]]
    mkdir .git; echo Needle >.git/x
    [[ $(agent-tool grep pattern=Needle glob='!*.[ch]') == .github/ci.yml:1:Needle ]]
    run -1 agent-tool grep pattern=Needle glob='*.log'
    [[ $(agent-tool grep pattern=Needle glob='*.{log,yml}' all=true | wc -l) == 2 ]]
    run -1 agent-tool grep pattern='('
    [[ $output == *"unclosed group"* ]]
    printf 'end\r\n' >dos; printf 'end\0' >blob
    [[ $(agent-tool grep 'pattern=end$') == dos:1:end && $(agent-tool grep pattern=end) == dos:1:end ]]
    run -1 agent-tool grep pattern=end path=blob
    [[ $output == *"matches, but is binary"* ]]
    { echo odd && seq 99999 && printf '\0'; } | tee late1 >late2; printf 'odd\nodd\n' >$'two\nlines'
    [[ $(agent-tool grep pattern=odd) == $'late1:1:odd\nlate2:1:odd\ntwo\nlines:1:odd\ntwo\nlines:2:odd' ]]
    seq -f '-%g' 600 >-many
    use grep '{pattern: "-", path: "-many"}'
    [[ $CONTENT == -many:1:-1*"[the first 50 of 600 lines;"*$'\n'-many:600 ]]
    [[ $(agent-tool grep pattern=- | wc -l) == 600 ]]
}

@test "find matches globs and honours .gitignore, and ls puts folders first" {
    tree
    [[ $(agent-tool find pattern='*') == $'.github/\n.github/ci.yml\n.gitignore\nsrc/\nsrc/a.c\nsrc/a.h\nsrc/deep/\nsrc/deep/b.c\ntop.c' ]]
    [[ $(agent-tool find pattern='src/**/*.{c,h}') == $'src/a.c\nsrc/a.h\nsrc/deep/b.c' ]]
    [[ $(agent-tool find pattern='*.c' path="$WORK/src/deep/") == src/deep/b.c ]]
    [[ $(agent-tool find pattern='.github/*') == .github/ci.yml ]]
    [[ $(agent-tool find pattern='gen.*' all=true) == out/gen.c ]]
    [[ $(agent-tool ls) == $'out/\nsrc/\nrun.log\ntop.c' ]]
    [[ $(agent-tool ls all=true) == .github/*.gitignore* ]]
    mkdir empty
    use find '{pattern: "*", path: "empty"}'
    worked
}
