#!/usr/bin/env bats
# tests/interop/terminal-page.bats runs these in Firefox too, and tries more upsets.
# shellcheck disable=SC2016
load ../support/common
load ../support/browser.bash
load term
load page

prepare() { browser_start; }
clean_up() { stop_service && browser_finish; }

@test "the page lists terminals, makes one, and shows it live: colour, keys, clearing, kill" {
    mkdir sub
    agent-term new -n build
    serve
    page open "$PAGE/"
    reads '#notice' 'holds the token'
    [[ $(page eval document.body.innerText) != *build* ]]
    page open "$PAGE/terminal/none#token=$TOKEN"
    reads '#status' gone
    page open "$PAGE/"
    reads '#items' build
    agent-term new -n brief 'exit 3'
    reads '#items' 'exited 3'
    page click '#name'
    types build
    reads '#notice' 'already'
    picture list
    page type 2
    page click '#folder'
    page type sub
    page reload
    page click '#create'
    reads '#title' build2
    run -0 agent-term list --json
    holds ".[0].terminals | .[2].cwd == \"$WORK/sub\" and .[2].userId == .[0].userId"

    agent-term send build2 'seq 60; printf "\e[1;31mred\e[0m \e[44m blue \e[0m 漢字 <b>text</b>\n"'
    reads '#scrollback' 'seq 60'
    reads '#rows' '<b>text</b>'
    [[ $(looks red color) == 'rgb(244, 113, 107)' ]]
    page type 'echo up; sleep 9999'
    page key Backspace
    page key Enter
    runs build2 'sleep 999'
    page key Control+c
    run -130 agent-term wait build2
    page click '#clear'
    page until '!document.querySelector("#window").innerText.includes("blue")'
    page click '#kill'
    reads '#status' gone
    [[ $(agent-term list) != *build2* ]]

    mkdir "$HOME/project"
    page click '#home'
    reads '#items' brief
    [[ $(page eval 'document.querySelector("#name").value + "|"') == '|' ]]
    page eval 'document.querySelector("#folder").select()'
    # shellcheck disable=SC2088
    types '~/project'
    reads '#facts' "$HOME/project"
}

@test "a tab says when the server is stopped and goes on after it, with a pass that ends with the port" {
    visit
    pass=$(page eval 'localStorage.pass')
    status_with() { curl -so /dev/null -w '%{http_code}' -H 'Sec-Fetch-Site: none' "$1?token=$2"; }
    [[ $(page eval 'JSON.stringify([localStorage, sessionStorage, location.href])') != *"$TOKEN"* ]]
    [[ $(status_with "$PAGE/pass" "$pass") == 200 && $(status_with "$API/health" "$pass") == 403 ]]
    page type 'echo be'
    reads '#rows' 'echo be'
    old=$TOKEN
    stop_serving
    reads '#notice' 'server is stopped'
    reads '#status' offline
    picture stopped
    [[ $(page eval '[...document.querySelectorAll("#keyboard, #send, #kill")].every((e) => e.disabled)') == true ]]
    [[ $(status_with "$PAGE/pass" "$old") == 403 && $(status_with "$API/health" "$old") == 000 ]]
    # The pass opens no terminal meanwhile, and nobody else can take the port.
    [[ $(page eval "new Promise((done) => {
        const socket = new WebSocket('${PAGE/http/ws}/ws?tab=1&token=$pass'), heard = [];
        socket.onopen = () => socket.send(JSON.stringify({type: 'create', userId: 'u', cwd: '$WORK'}));
        socket.onmessage = (event) => { heard.push(event.data); socket.close(); };
        socket.onclose = () => done(heard.join());
    })") == '{"type":"paused"}' ]]
    [[ $(agent-term list | wc -l) == 1 ]]
    run -1 python3 -c "import socket; socket.create_server(('127.0.0.1', ${PAGE##*:}))"
    page reload
    reads '#notice' 'server is stopped'
    serve_again
    settled
    types 'fore""after'
    reads '#rows' beforeafter

    stop_service
    reads '#notice' Reconnecting
    serve_again
    reads '#notice' 'holds the token'
    [[ $(status_with "$PAGE/pass" "$pass") == 403 ]]
}

@test "less, top and an edited command leave the screen and the history as they were, at any size" {
    seq -f 'paged %g' 1000 >long
    visit 'clear; tput rc; echo x'
    [[ $(looks x color) == 'rgb(216, 222, 230)' ]]
    types 'less long'
    reads '#rows' 'paged 1'
    page wheel 180
    page until 'document.querySelector("#rows").innerText.startsWith("paged 11\n")'
    agent-term send t -k "$(printf 'Space %.0s' {1..35})"
    reads '#rows' '(END)'
    upset reload
    picture less
    page key q
    agent-term wait t
    upset reload
    [[ $(copied) == *'less long'* && $(copied) != *paged* && $(looks x color) == 'rgb(216, 222, 230)' ]]
    [[ $(agent-term read t --since 300 --head 50) != *paged* ]]

    word=$(printf 'w%.0s' {1..200})
    agent-term send t "echo $word" -k 'Home Right Right Right Right Right'
    page type X
    eventually shows t 'echo Xw'
    page size 500 500
    settled
    page key Enter
    eventually shows t '^Xw'
    agent-term wait t
    upset tab
    [[ $(agent-term read t) == *"work $ less long"$'\n'"work $ echo X$word"$'\n'"X$word"$'\nwork $' ]]
    [[ $(copied) == *"work $ less long"$'\n'"work $ echo X$word"$'\n'"X$word"$'\n'* ]]

    types 'top -d 1000'
    reads '#rows' 'load average'
    page size 500 300
    settled
    reads '#rows' 'load average'
    page key q
    agent-term wait t
}

@test "all the kept lines can be scrolled, found and copied as printed, and a flood leaves no backlog" {
    wide=$(printf 'ab %.0s' {1..90})end
    visit "seq -f 'line %g' 100000; printf '\n\n  %s\n' '$wide'; seq 70"
    page until 'document.querySelector("#scrollback").childElementCount == 10000'
    copied >text
    [[ $(<text) == *$'line 90100\nline 90101\n'*$'line 100000\n\n\n  '"$wide"$'\n1\n'* ]]
    page click '#find'
    page type 'E 9012'
    reads '#found' '10 of 10'
    page key Enter
    reads '#found' '9 of 10'
    in_sight='(([range]) => range.startContainer.textContent == "line 90128" &&
        range.getBoundingClientRect().top > 0 && range.getBoundingClientRect().bottom < innerHeight
    )(CSS.highlights.get("found"))'
    page until "$in_sight"
    page until 'document.querySelector("#finder").offsetTop >= document.querySelector("#window").offsetHeight'
    picture find
    enter t 'echo mo""re'
    reads '#rows' more
    page until "$in_sight"
    page key Escape

    # However fast output comes, the page is sent a frame only when it has painted the last.
    types yes
    reads '#rows' 'y\ny\ny'
    [[ $(page eval "new Promise((done) => {
        const socket = new WebSocket('${PAGE/http/ws}/ws?tab=1&terminalId=${VIEW##*/}&token=$TOKEN');
        let frames = 0;
        socket.onmessage = (event) => {
            const {type} = JSON.parse(event.data);
            if (type == 'screen' && !frames++) setTimeout(() => socket.send('{\"type\":\"input\"}'), 200);
            if (type == 'error') done(frames);
        };
    })") == 1 ]]
    page key Control+c
    run -130 agent-term wait t
    settled
}

@test "emoji keep their columns, colours can be read, and a phone has Ctrl, arrows and the mouse" {
    page size 390 700
    visit 'printf "%s\e[31m|\e[m\n" 🟢🧪⚠️漢é─ 123456789; printf "\e[34;42mshared\e[m \e[30mblack\e[m\n"'
    [[ $(page eval '[...document.querySelectorAll("#rows span")].filter((e) => e.textContent == "|")
        .map((e) => e.getBoundingClientRect().x).reduce((a, b) => Math.abs(a - b)) < 0.5') == true ]]
    [[ $(looks shared backgroundColor) == 'rgb(87, 200, 120)' && $(looks shared color) == 'rgb(38, 66, 99)' ]]
    [[ $(looks black color) == 'rgb(142, 144, 148)' ]]
    types 'echo on""ce; cat'
    runs t cat
    page click '[value=C-c]'
    run -130 agent-term wait t
    page click '[value=Up]'
    page click '#control'
    page type a
    page type '#'
    reads '#rows' '$ #echo on'
    picture phone
    page key Enter

    seq 100 >numbers
    page click '#command'
    page type 'vim -u NONE -N -c "set mouse=a ttymouse=sgr" numbers'
    page reload
    page click '#send'
    reads '#rows' '"numbers"'
    page until 'import("/page/view.js").then(({frame}) => frame.mouse && frame.mouseSgr)'
    page click '#rows > :nth-child(7)'
    page type Ahere
    page click '[value=Escape]'
    types :wq
    agent-term wait t
    [[ $(sed -n 7p numbers) == 7here ]]

    # A terminal that has ended cannot be resized, so its long lines are scrolled to.
    types exit
    reads '#status' exited
    page size 250 700
    page until '(view => view.scrollWidth > view.clientWidth && getComputedStyle(view).overflowX == "auto")(
        document.querySelector("#window"))'
}
