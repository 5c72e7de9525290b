#!/usr/bin/env bats
# agent-web's page is reloaded, resized, cut off and opened twice in the middle of each job.
# shellcheck disable=SC2016
load ../support/common
load ../support/browser.bash
load ../agent-web/web
load ../agent-web/page

clean_up() { browser_finish; }

UPSETS=(reload resize restart tab)

# upset KIND: after "tab" the work goes on in the other tab, opened by copying the address.
upset() {
    local address
    page top
    case $1 in
    reload) page reload ;;
    resize) page size 600 420; page size "$WINDOW" ;;
    restart)
        stop_serving
        reads '#alert' 'Not connected'
        serve --port "${SITE##*:}"
        ;;
    tab)
        address=$(page eval location.href)
        TAB=$((3 - TAB))
        page tab "$TAB"
        page open "$address"
        ;;
    esac
    page until 'document.querySelector("#alert").hidden && document.querySelector("#session").textContent'
}

# writes FIELD: adds a word before each upset, and sets WRITTEN.
writes() {
    local kind
    WRITTEN=
    for kind in "${UPSETS[@]}"; do
        page click "$1"
        page key End
        page type "$kind."
        WRITTEN+=$kind.
        upset "$kind"
        page frame
        field_is "$1" "$WRITTEN"
    done
}

# sends ID PICTURE: it stays sent through each upset, and wait prints it once, into $output.
sends() {
    local kind
    picture "$2-${WINDOW% *}"
    page click '#send'
    for kind in "${UPSETS[@]}"; do
        shows 'not been read yet'
        upset "$kind"
        page frame
        locked true
    done
    picture "$2-sent-${WINDOW% *}"
    run -0 agent-web wait --id "$1" --timeout 0
    shows 'It has been read'
    [[ $output == *"$WRITTEN"* ]]
}

a_choice() {
    local kind
    agent-web choice --id when --title 'When?' --option 'Meet at 10:30' --option later=Later
    for kind in "${UPSETS[@]}"; do upset "$kind"; done
    page click '#choices button'
    for kind in "${UPSETS[@]}"; do
        reads '#note' 'Sent: Meet at 10:30'
        upset "$kind"
        page until 'document.querySelector("[data-id=later]").disabled'
    done
    picture "choice-${WINDOW% *}"
    [[ $(agent-web wait --id when --timeout 0) == 'Meet at 10:30' ]]
}

a_reply() {
    printf '# Plan\n\nStep | Cost\n-|-\nBuild | **low**\n' | agent-web panel --id p --file - --wait-id note
    page frame
    reads 'td strong' low
    writes '#reply'
    sends note reply
}

a_lesson() {
    agent-web learn --id l --file <(echo '{"title": "Pipes", "questions":
        [{"question": "Which end is 0?", "choices": [{"text": "Read"}, "Write"]}, "Why?"]}')
    page frame
    page click '[value=Read]'
    writes '.question textarea'
    sends learn-l lesson
    [[ $output == *$'\nRead\n'* ]]
}

a_review() {
    seq 1200 >long
    diff -u /dev/null long | agent-web panel --id r --file - --wait-id r
    page frame
    page click '.batch:nth-of-type(3) .added'
    writes '.comment textarea'
    page click '#tally'
    page until "(box => box.top > 0 && box.bottom < innerHeight)(document.querySelector('.comment').getBoundingClientRect())"
    page until "document.querySelector('#send').getBoundingClientRect().bottom <= innerHeight"
    sends r review
    [[ $output == *'## long:'* ]]
}

# each_job BROWSER WIDTH HEIGHT
each_job() {
    export BROWSER_BIN=$1
    WINDOW="$2 $3" TAB=1
    browser_start
    page size "$WINDOW"
    visit
    a_choice
    a_reply
    a_lesson
    a_review
}

@test "in Chromium, on a desktop" { each_job chromium 1100 720; }
@test "in Chromium, on a phone" { each_job chromium 390 700; }
@test "in Firefox, on a desktop" { each_job firefox-esr 1100 720; }
@test "in Firefox, on a phone" { each_job firefox-esr 390 700; }
