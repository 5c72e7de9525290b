#!/usr/bin/env bats
# Searching and reading with other agents' habits, and files that are not plain text.
load ../support/common
load calls

@test "grep finds hidden files, and gives context, names, counts and matches of several lines" {
    mkdir -p .github; printf 'a\ntest-ci\nb\nc\n' | tee .github/ci.yml >Makefile
    use grep '{pattern: "test-ci"}'
    [[ $CONTENT == $'.github/ci.yml:2:test-ci\nMakefile:2:test-ci' ]]
    use Grep '{pattern: "test-ci", path: "Makefile", "-A": 1, "-n": true, output_mode: "content"}'
    [[ $CONTENT == $'Makefile:2:test-ci\n3-b' ]]
    use grep '{pattern: "test-ci", path: "Makefile", context: 1}'
    [[ $CONTENT == $'Makefile-1-a\nMakefile:2:test-ci\n3-b' ]]
    use Grep '{pattern: "^.$", output_mode: "files_with_matches", type: "yaml"}'
    [[ $CONTENT == .github/ci.yml ]]
    use grep '{pattern: "^.$", output: "count", "-C": 2, head_limit: 1}'
    [[ $CONTENT == $'.github/ci.yml:3\n[the first 1 of 2;'* ]]
    use grep '{pattern: "test-ci", path: "Makefile", output: "none"}'
    [[ $CONTENT == *"'output' was ignored"*$'\nMakefile:2:test-ci' ]]
    run -2 agent-tool grep pattern=test-ci output=none
    for input in '{pattern: "ci\\nb"}' '{pattern: "ci\nb"}' '{pattern: "ci.b", multiline: true}'; do
        use grep "$input + {path: \"Makefile\"}"
        [[ $CONTENT == $'Makefile:2:test-ci\nMakefile:3:b' ]]
    done
}

@test "grep takes a pattern that is no regex as text, and a list of globs" {
    echo 'call(1)' | tee a.c a.h >a.md
    use grep '{pattern: "call(", glob: ["*.c", "*.h"]}'
    [[ $CONTENT == *$'plain text]\na.c:1:call(1)\na.h:1:call(1)' ]]
}

@test "grep shows a match that lies far along its line" {
    printf '%09000dneedle%09000d\n' 0 0 >min.js
    use grep '{pattern: "needle"}'
    [[ $CONTENT == 'min.js:1:[omitted start'*0needle0* && ${#CONTENT} -lt 700 ]]
}

@test "read gives the total and, if asked, numbers; arguments may come wrapped or encoded twice" {
    seq -f 'line %g' 3000 >file
    use read '{path: "file"}'
    [[ $CONTENT == *'[lines 1-1960 of 3000; more with offset=1961]' ]]
    use read_file '{file_path: "file", start_line: 2999, end_line: 3000, numbers: true}'
    [[ $CONTENT == $'2999|line 2999\n3000|line 3000' ]]
    for wrap in tojson '{arguments: .}' '{arguments: tojson}'; do
        use read "{path: \"file\", offset: 3000} | $wrap"
        [[ $CONTENT == 'line 3000' ]]
    done
}

@test "a PDF is read as text, and a notebook as cells" {
    cat >paper.pdf <<'PDF'
%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 300 99] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >> >> endobj
4 0 obj <</Length 38>> stream
BT /F 12 Tf 9 50 Td (Hello page) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
PDF
    use read '{path: "paper.pdf"}'
    [[ $CONTENT == $'[page 1]\nHello page' ]]
    use Read '{file_path: "paper.pdf", pages: "1-5"}'
    [[ $CONTENT == $'[page 1]\nHello page' ]]
    use Read '{file_path: "paper.pdf", pages: "2"}'
    [[ $CONTENT == *'the last that has is 1' ]]
    echo '%PDF-1.4 cut' >cut.pdf
    use read '{path: "cut.pdf"}'
    failed
    jq -n '{cells: [{cell_type: "code", source: ["x = 1\n", "plot(x)"],
        outputs: [{data: {"image/png": ("A" * 40000), "text/plain": ["<Figure>"]}}]}]}' >book.ipynb
    use read '{path: "book.ipynb"}'
    [[ $CONTENT == *$'[cell 1: code]\nx = 1\nplot(x)\n[output]\n<Figure>\n[image/png, not shown]' ]]
}

@test "a picture that is too large is scaled" {
    picture wide.png 9000
    use read '{path: "wide.png"}'
    holds '.[0] | (.content | test("scaled")) and .images[0].media_type == "image/jpeg"'
}

@test "a folder's instructions come with the first result from there, whichever tool gives it" {
    mkdir -p web/src api docs
    touch web/src/gen.js api/main.go docs/page.md
    for folder in web api docs; do echo "Rules of $folder." >$folder/AGENTS.md; done
    stage
    ask edit '{path: "web/src/gen.js", old_text: "a", new_text: "b"}'
    [[ $CONTENT == *"Rules of web."* ]]
    ask read '{path: "web/src/gen.js"}'
    [[ $CONTENT != *Rules* ]]
    ask bash '{command: "wc api/main.go"}'
    [[ $CONTENT == *"Rules of api."* ]]
    echo '{"type":"forgotten"}' | tell
    ask ls '{path: "web"}'
    [[ $CONTENT == *"Rules of web."* ]]
    output=$(call ls '{path: "docs"}' | agent-tool -C)
    [[ $output != *Rules* ]]
}

@test "a search takes other agents' ways to say where and how" {
    mkdir -p src/deep tests docs
    echo 'one Word' | tee src/a.py src/deep/b.py src/c.tsx tests/test_a.py >docs/d.md
    printf 'x\r\nWords\r\n' >crlf.txt
    stage
    finds() {
        ask grep "{pattern: \"Word\", \"-l\": true} + {$1}"
        # shellcheck disable=SC2053 # it is a pattern
        [[ ${CONTENT//$'\n'/ } == $2 ]]
    }
    finds 'type: "python", exclude: ["deep", "*.md"]' 'src/a.py tests/test_a.py'
    finds 'type: "tsx"' src/c.tsx
    finds 'type: "md", glob: "*.py"' '?no matches*'
    finds 'glob: "*.md,*.tsx"' 'docs/d.md src/c.tsx'
    finds 'glob: "!src", "-w": true' 'docs/d.md tests/test_a.py'
    finds 'paths: ["docs", "src/deep/"]' 'docs/d.md src/deep/b.py'
    finds 'path: "src/**/*.py"' 'src/a.py src/deep/b.py'
    finds 'path: "*.txt", pattern: "words", case_sensitive: false' crlf.txt
    finds 'pattern: "x\\nWords"' crlf.txt
    finds 'pattern: "nothing\\|\\<Words\\>"' '*is taken as* crlf.txt'
    ask grep '{pattern: "W\\w+", path: ["docs"], "-o": true, line_numbers: true}'
    [[ $CONTENT == docs/d.md:1:Word ]]
    ask grep '{pattern: "Word", path: "docs", "-c": true}'
    [[ $CONTENT == docs/d.md:1 ]]
    ask Glob '{pattern: "*.py", limit: 1}'
    [[ $CONTENT == $'src/a.py\n[the first 1 of 3'* ]]
    ask LS '{path: "src", ignore: ["*.py", "deep"]}'
    [[ $CONTENT == c.tsx ]]
}

@test "read takes other agents' ranges, and their editor's commands are our tools" {
    seq 5 >n
    stage
    ask str_replace_based_edit_tool '{command: "view", path: "n", view_range: [4, -1]}'
    [[ $CONTENT == $'4\n5' ]]
    ask read '{path: "n", start: 2, end: 3}'
    [[ $CONTENT == $'2\n3\n[lines 2-3 of 5'* ]]
    ask str_replace_editor '{command: "str_replace", path: "n", old_str: "5", new_str: "five"}'
    ask read '{path: "n", offset: 5, end_line: -1, pages: "1"}'
    [[ $CONTENT == five ]]
    ask str_replace_editor '{command: "view", path: "."}'
    [[ $CONTENT == $'[a folder, which holds:]\nn'* ]]
}

@test "an insertion goes after its line and ends as the file's lines do, and a count must match" {
    printf '\xef\xbb\xbfa\r\nb\r\nb' >f
    stage
    ask str_replace_editor '{command: "insert", path: "f", insert_line: 0, new_str: "top"}'
    ask str_replace_based_edit_tool '{command: "insert", path: "f", insert_line: 4, insert_text: "x\ny\n"}'
    ask edit '{path: "f", insert_line: 7, new_text: "late"}'
    [[ $CONTENT == *'ends at line 6'* ]]
    ask replace '{file_path: "f", old_string: "b", new_string: "c", expected_replacements: 3}'
    [[ $CONTENT == *'2 places match, and not 3'* ]]
    ask replace '{file_path: "f", old_string: "b", new_string: "c", expected_replacements: 2}'
    cmp f <(printf '\xef\xbb\xbftop\r\na\r\nc\r\nc\r\nx\r\ny\r\n')
}

@test "a stray parameter is named and ignored by a tool that looks, and stops one that acts" {
    touch a.go
    stage
    ask glob '{pattern: "*.go", case_sensitive: false, respect_git_ignore: true}'
    [[ $CONTENT == $'a.go\n[ignored, as find has no such parameter: case_sensitive, respect_git_ignore]' ]]
    ask execute_bash '{command: "echo ran", is_input: "false", security_risk: "LOW", tty: true}'
    [[ $CONTENT == ran ]]
    ask bash '{command: "rm a.go", dry_run: true, user: "x"}'
    [[ $CONTENT == *"unknown parameter 'dry_run, user'"* && -e a.go ]]
    run -2 agent-tool ls colour=true
}
