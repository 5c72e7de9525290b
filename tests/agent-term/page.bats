#!/usr/bin/env bats
# shellcheck disable=SC2016
load ../support/common
load ../support/browser.bash
load term

clean_up() { browser_stop && stop_service; }

# With $PICTURES set to a folder, screenshots are left there.
picture() { [[ -z ${PICTURES-} ]] || page shot "$PICTURES/term-$1.png"; }
reads() { page until "document.querySelector('$1').innerText.includes('$2')"; }

@test "the page lists terminals, and shows one live: colour, keys, size, scrollback, reconnection, kill" {
    printf '%s\n' 'PS1="\[\e[32m\]\W\[\e[0m\] $ "' >"$HOME/.bashrc"
    id=$(agent-term new -n build 'seq 60; printf "\e[1;31mred\e[0m \e[44m blue \e[0m 漢字 <b>text</b>\n"')
    serve
    browser_start
    page size 1000 600
    page open "$PAGE/"
    reads '#notice' 'holds the token'
    [[ $(page eval document.body.innerText) != *build* ]]
    page open "$PAGE/terminal/none#token=$TOKEN"
    reads '#status' gone
    page open "$PAGE/"
    reads '#items' build
    agent-term new -n brief 'exit 3'
    reads '#items' 'exited 3'
    picture list

    page click '#items a'
    reads '#rows' '<b>text</b>'
    reads '#scrollback' 'seq 60'
    page until '[...document.querySelectorAll("#rows span")].some(
        (run) => run.innerText == "red" && run.style.color == "rgb(244, 113, 107)")'
    page type 'echo up; sleep 9999'
    page key Backspace
    page key Enter
    agent-term wait build --pattern '^up' --past-end
    eventually pgrep -s "$(agent-term list --json | jq .terminals[0].pid)" -fx 'sleep 999'
    page key Control+c
    run -130 agent-term wait build
    picture shell

    wide() { agent-term list --json | jq -e ".terminals[0].cols $1" >/dev/null; }
    wide '> 100'
    page size 600 400
    eventually wide '< 80'
    page size 1000 600
    eventually wide '> 100'
    page eval 'new MutationObserver(() => window.told ||= byId("notice").textContent)
        .observe(byId("notice"), {childList: true}), socket.close()'
    page until 'window.told?.startsWith("Reconnecting")'
    enter build 'echo mean""while'
    reads '#rows' meanwhile
    page click '#clear'
    page until '!document.querySelector("#window").innerText.includes("meanwhile")'

    page scheme dark
    printf 'int main(void) {\n    return 0; /* done */\n}\n' >main.c
    page click '#command'
    page type 'vi -c "syntax on" main.c'
    page key Enter
    reads '#rows' 'return 0'
    picture vi
    page click '#kill'
    reads '#status' gone
    [[ $(agent-term list) != *"${id:0:8}"* && $(page errors) == '[]' ]]
}
