#!/usr/bin/env bats
# agent-term's page is reloaded, resized, cut off and opened twice in the middle of each job.
# shellcheck disable=SC2016
load ../support/common
load ../support/browser.bash
load ../agent-term/term
load ../agent-term/page

clean_up() { stop_service && browser_finish; }

UPSETS=(reload resize restart tab)

a_half_typed_command() {
    local kind word=w
    page type 'echo w'
    for kind in "${UPSETS[@]}"; do
        word+=$kind$kind$kind$kind$kind$kind$kind
        page type "$kind$kind$kind$kind$kind$kind$kind"
        page key ArrowLeft
        page key ArrowRight
        page until "document.querySelector('#window').textContent.includes('$word')"
        upset "$kind"
    done
    page key Enter
    agent-term wait t
    [[ $(agent-term read t) == "work $ echo $word"$'\n'"$word"$'\nwork $' ]]
}

a_running_command() {
    local kind
    types 'for n in 1 2 3 4; do seq -f "$n: %g, on a line that a narrow window has to wrap" 60; read -rs; done'
    for kind in "${!UPSETS[@]}"; do
        reads '#window' "$((kind + 1)): 60,"
        upset "${UPSETS[kind]}"
        page key Enter
    done
    agent-term wait t
    [[ $(agent-term read t | grep -c 'has to wrap$') == 240 ]]
}

under_less() {
    local kind
    seq -f 'paged %g' 1000 >long
    types 'less long'
    reads '#rows' 'paged 1'
    for kind in "${!UPSETS[@]}"; do
        page type "$((kind + 1))00g"
        eventually shows t "^paged $((kind + 1))00$"
        upset "${UPSETS[kind]}"
        eventually shows t "^paged $((kind + 1))00$"
    done
    picture "less-$WIDTH"
    page key q
    agent-term wait t
}

under_vi() {
    local kind
    printf 'int main(void) {\n    return 0; /* done */\n}\n' >main.c
    types 'vi -u NONE -N -c "syntax on" main.c'
    reads '#rows' 'return 0'
    page type O
    for kind in "${UPSETS[@]}"; do
        page type "$kind,"
        reads '#rows' "$kind,"
        upset "$kind"
    done
    picture "vi-$WIDTH"
    page key Escape
    types :wq
    agent-term wait t
    [[ $(head -1 main.c) == reload,resize,restart,tab, ]]
}

under_top() {
    local kind
    types 'top -d 1000'
    reads '#rows' Tasks:
    for kind in "${UPSETS[@]}"; do
        upset "$kind"
        page until 'document.querySelector("#rows").innerText.startsWith("top - ")'
    done
    picture "top-$WIDTH"
    page key q
    agent-term wait t
}

# each_job BROWSER WIDTH HEIGHT
each_job() {
    local job
    export BROWSER_BIN=$1
    WIDTH=$2
    browser_start
    page size "$2 $3"
    visit
    for job in a_half_typed_command a_running_command under_less under_vi; do
        "$job"
        settled
        has_history
    done
    [[ $(copied) != *@(paged 1|return 0)* ]]
    under_top
    [[ $(copied) == *'1: 1, on a line'*'4: 60, on a line'* ]]
}

@test "in Chromium, on a desktop" { each_job chromium 1100 720; }
@test "in Chromium, on a phone" { each_job chromium 390 700; }
@test "in Firefox, on a desktop" { each_job firefox-esr 1100 720; }
@test "in Firefox, on a phone" { each_job firefox-esr 390 700; }

@test "the page's port is let go after its last tab, and the pass with it" {
    browser_start
    visit
    stop_serving
    page open "data:,"
    refused() { ! curl -so /dev/null "$PAGE/"; }
    eventually refused
    serve_again
    page open "$VIEW"
    reads '#notice' 'holds the token'
}

@test "the page's own tests pass in Firefox" {
    command -v firefox-esr >/dev/null || skip "firefox-esr is not installed"
    AGENT_BUILD=${BIN%/bin} BROWSER_BIN=firefox-esr "$BATS_ROOT/bin/bats" "$ROOT/tests/agent-term/page.bats"
}
