#!/usr/bin/env bash
# What the tests of undo share.

# will COMMAND...: a model that runs each in a prompt of its own.
will() {
    local replies=() command
    for command; do
        replies+=("$(calls bash "$(jq -nc --arg command "$command" '{$command}')")" '{"text":"ok"}')
    done
    model chat "${replies[@]}"
}

prompt() { agent -n -c -p "$@" >/dev/null; }

# Every path's kind, mode, target and contents.
picture() {
    find . -mindepth 1 -printf '%p %y %m %l\n' | sort
    find . -type f -print0 | sort -z | xargs -0r sha1sum
}

same_as() { diff <(echo "$1") <(picture); }
prompts() { agent-session show | jq -r 'select(.type == "user").text' | paste -sd,; }
