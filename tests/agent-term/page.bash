#!/usr/bin/env bash
# What the tests of agent-term's page share. The terminal is called t.

# visit [COMMAND]: makes the terminal, serves, and opens its page at $VIEW.
visit() {
    printf '%s\n' 'PS1="\[\e[32m\]\W\[\e[0m\] $ "' >"$HOME/.bashrc"
    local id
    id=$(agent-term new -n t "$@")
    agent-term wait t --timeout 30
    serve
    VIEW=$PAGE/terminal/$id
    page open "$VIEW#token=$TOKEN"
    settled
}

stop_serving() { kill "$SERVER" && wait "$SERVER"; }
serve_again() { serve --ui-port "${PAGE##*:}"; }

# types TEXT: at the focus, and then Enter.
types() { page type "$1" && page key Enter; }

# runs TERMINAL COMMAND: waits for that process. A Ctrl+C that comes while it starts may be lost.
runs() {
    eventually pgrep -s "$(agent-term list --json | jq ".terminals[] | select(.name == \"$1\").pid")" -fx "$2"
}

# The terminal has the window's size, and the page shows, in sight, what `read --screen` prints.
agrees() {
    local shown
    shown=$(page eval 'import("/page/view.js").then(({frame, room}) => {
        const rows = [...document.querySelectorAll("#rows > div:not(:has(.row)), .row")].slice(-frame?.rows);
        const view = document.querySelector("#window").getBoundingClientRect();
        const top = rows[0]?.getBoundingClientRect().top, bottom = rows.at(-1)?.getBoundingClientRect().bottom;
        return frame?.cols == room().cols && frame.rows == room().rows && top >= view.top - 10 &&
            bottom <= view.bottom && bottom - top == frame.rows * 18 && view.right <= innerWidth ?
            rows.map((row) => row.textContent.trimEnd()).join("\n") : "not in place";
    })')
    [[ $shown == "$(agent-term read t --screen)" ]]
}

settled() { reads '#status' active && eventually agrees; }

# upset reload|resize|restart|tab: does that to the page, which must then be as the terminal is.
upset() {
    local size
    size=$(page eval 'innerWidth + " " + innerHeight')
    case $1 in
    reload) page reload ;;
    resize) page size "$((${size% *} * 3 / 4)) $((${size#* } * 2 / 3))"; settled; page size "$size" ;;
    restart) stop_serving; reads '#status' offline; serve_again ;;
    tab) page tab 2; page size 700 450; page open "$VIEW"; settled; page tab 1; page key Shift ;;
    esac
    settled
}

# All of the terminal's text, as a copy would have it.
copied() {
    page eval '{
        getSelection().setBaseAndExtent(document.querySelector("#scrollback > div, #rows > div"), 0,
            document.querySelector("#rows"), document.querySelector("#rows").childElementCount);
        const text = getSelection().toString();
        getSelection().removeAllRanges();
        text
    }'
}

# The page and `read` have the same lines.
has_history() { diff -Z <(printf '%s\n' "$(copied)") <(printf '%s\n' "$(agent-term read t)"); }

# looks TEXT PROPERTY: the style of the last element on the screen that has just that text.
looks() {
    page until "getComputedStyle([...document.querySelectorAll('#rows *')]
        .findLast((e) => e.textContent == '$1')).$2"
}
