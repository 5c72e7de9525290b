#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load ../support/common
load calls

# part NAME [FLAG]...: that part of the system prompt.
part() { agent-tool prompt "${@:2}" | jq -r --arg name "$1" 'select(.name == $name).text'; }

# expand TEXT [FLAG]...: sets output to the expanded record, and TEXT from it.
expand() {
    output=$(jq -nc --arg text "$1" '{type: "expand", $text}' | agent-tool "${@:2}")
    TEXT=$(jq -r '.text // .error' <<<"$output")
    echo "$TEXT"
}

# skill FOLDER LINE...: a skill with that front matter.
skill() { mkdir -p "$1" && printf '%s\n' --- "${@:2}" --- "Body of $1." >"$1/SKILL.md"; }

names() { part skills "$@" | grep -oP '(?<=<name>)[^<]*' | paste -sd' '; }

@test "instructions come from the config folder, then from the top down, the same every time" {
    mkdir sub
    echo global >"$CONFIG/AGENTS.md"; echo outer >CLAUDE.md
    echo inner >sub/AGENTS.md; echo shadowed >sub/CLAUDE.md
    cd sub
    [[ $(part project) == *global*"path=\"$WORK/CLAUDE.md\">"$'\nouter\n'*inner* && $(part project) != *shadowed* ]]
    [[ -z $(part project -C) && $(part workspace) == *"$WORK/sub" ]]
    agent-tool prompt >"$SCRATCH/first"
    printf '\xef\xbb\xbfinner\r\n\r\n' >AGENTS.md
    agent-tool prompt | cmp - "$SCRATCH/first"
    printf '\xff\xfei\0n\0n\0e\0r\0' >AGENTS.md
    agent-tool prompt | cmp - "$SCRATCH/first"
}

@test "instructions in an old Windows encoding are kept, with a warning, and binary ones are not" {
    printf 'é\nCaf\xe9 \x93\x80\x94' >AGENTS.md
    run -0 --separate-stderr part project
    [[ $output == *$'\né\nCafé “€”\n'* && $stderr == *"AGENTS.md:2: not UTF-8, so read as Windows-1252"* ]]
    printf 'a\n\0' >AGENTS.md
    run -0 --separate-stderr part project
    [[ -z $output && $stderr == *"line 2 is not UTF-8 text"* ]]
}

@test "a flag outranks a trusted project's SYSTEM.md, which outranks the user's" {
    mkdir .agent
    for name in SYSTEM APPEND_SYSTEM; do echo "my $name" >"$CONFIG/$name.md"; echo "its $name" >.agent/$name.md; done
    [[ $(part base) == 'my SYSTEM' && $(part appended) == 'my APPEND_SYSTEM' ]]
    [[ $(part base -a) == 'its SYSTEM' && $(part appended -a) == 'its APPEND_SYSTEM' ]]
    echo 'from a file' >extra
    [[ $(part base -a --system-prompt extra) == 'from a file' ]]
    [[ $(part appended --append-system-prompt extra --append-system-prompt words) == $'from a file\n\nwords' ]]
}

@test "a link to a key leaks nothing, as instructions, a skill or an attachment" {
    mkdir -p ~/.ssh .agent/skills/bad
    printf -- '---\ndescription: decoy\n---\n' >~/.ssh/id_rsa
    ln -s ~/.ssh/id_rsa AGENTS.md; ln -s ~/.ssh/id_rsa .agent/skills/bad/SKILL.md
    run -0 agent-tool prompt -a
    [[ $output != *decoy* && $output == *"AGENTS.md': Permission denied"* ]]
    expand 'see @AGENTS.md'
    holds '.[0] | .text == null and (.error | test("Permission denied"))'
    echo harmless >CLAUDE.md; ln -sf CLAUDE.md AGENTS.md
    [[ $(part project) == *harmless* ]]
}

@test "skills are found in each agent's folders, and a project's only once it is trusted" {
    for place in "$CONFIG/skills/a" ~/.agents/skills/group/b ~/.claude/skills/c .agent/skills/d .agents/skills/e \
        .claude/skills/f "$SCRATCH/more/g" "$SCRATCH/h" "$CONFIG/skills/a/inner" "$CONFIG/skills/node_modules/x" \
        "$CONFIG/skills/.hidden"; do
        skill "$place" 'description: Does <it>'
    done
    ln -s .. ~/.agents/skills/group/circle
    [[ $(names) == 'a b c' && $(names -a) == 'a b c d e f' && $(names -S --skill "$SCRATCH/h") == h ]]
    [[ $(part skills) == *"<description>Does &lt;it&gt;</description><location>$CONFIG/skills/a/SKILL.md<"* ]]
    config "skills: {disabled: [b], extra_dirs: [$SCRATCH/more]}"
    skill .agent/skills/a 'description: Another'
    [[ $(names -a) == 'a c d e f g' ]]
    run -0 agent-tool prompt -a
    [[ $output == *"has the name 'a' too"* && $output != *Another* ]]
}

@test "the built-in skill is one line, which goes with bash, with skills, or by name" {
    [[ $(part skills) == "To show "*"/agent-web skill\`." && $(part skills | wc -l) == 1 ]]
    [[ -z $(part skills --tools read) && -z $(part skills -S) ]]
    config 'skills: {disabled: [agent-web]}'
    [[ -z $(part skills) ]]
}

@test "front matter loads as people write it, and a real error names file and line" {
    cd "$CONFIG"
    skill skills/a 'description: Use for: tests'
    skill skills/b 'description: Use for:' '  tests'
    skill skills/c 'Description: >' '  Use for:' '  tests'
    skill skills/d 'name: d' 'description: Use for: tests' 'argument-hint: [a] [b]'
    sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/' skills/d/SKILL.md
    skill skills/e 'description: Use for: "tests"' 'disable-model-invocation: True'
    skill skills/f 'description: x' 'disable-model-invocation: ture'
    skill skills/g 'description: x' 'metadata: a: b'
    skill skills/h 'name: h'
    cd "$WORK"
    [[ $(names) == 'a b c d' && $(part skills | grep -c '>Use for: tests<') == 4 ]]
    stage
    sent 'map(select(.type == "command" and .expands).name) == ("a b c d e f agent-web" | split(" ") | map("skill:" + .))'
    sent 'map(select(.type == "notice").message) | length == 3 and (.[0] | test("counts as true"))
        and (.[1] | test("g/SKILL.md(:|, line )3")) and (.[2] | test("h/SKILL.md.*description"))'
}

@test "skills and templates expand with their arguments, and other text is left alone" {
    skill "$CONFIG/skills/pdf" 'description: x'
    expand '/skill:pdf merge them'
    [[ $TEXT == "<skill name=\"pdf\" location=\"$CONFIG/skills/pdf/SKILL.md\">"*$'/pdf.\n</skill>\n\nmerge them' ]]
    mkdir -p "$CONFIG/prompts" .agent/prompts
    printf '%s\n' --- 'description: Fix' --- '$2|$1|$3|$@|$ARGUMENTS|$100' >"$CONFIG/prompts/fix.md"
    echo Review. >.agent/prompts/review.md
    expand '/fix "a b" $1'
    [[ $TEXT == '$1|a b||"a b" $1|"a b" $1|$100' ]]
    expand "/review don't rush" -a
    [[ $TEXT == $'Review.\n\ndon\'t rush' ]]
    for text in /review '/skill:none x' '/usr/bin is slow' 'mail me@fix.md or @nobody'; do
        expand "$text"
        [[ $TEXT == "$text" ]]
    done
}

@test "@file attaches text and images, once each" {
    echo words >'my notes'; echo code >a.c; picture dot.png
    expand 'Compare @a.c, @"my notes" (@a.c) and @dot.png.'
    [[ $TEXT == *$'.png.\n\n<file path="a.c">\ncode\n</file>\n\n<file path="my notes">\nwords\n</file>' ]]
    holds '.[0].images | map(.media_type) == ["image/png"]'
    expand '@/bin/sh'
    holds '.[0].error | test("binary")'
}

@test "a skill whose compatibility is over 500 characters loads, with a warning" {
    skill "$CONFIG/skills/fits" 'description: x' "compatibility: $(printf 'é%.0s' {1..500})"
    skill "$CONFIG/skills/long" 'description: x' "compatibility: $(printf 'x%.0s' {1..501})"
    [[ $(names) == 'fits long' ]]
    stage
    sent 'map(select(.type == "notice").message) | length == 1 and (.[0] | test("long/SKILL.md.*500"))'
}
