#!/usr/bin/env bash
# For the tests of many agents.

repository() {
    git init -q -b main
    seq 20 >list.txt
    git add .
    git -c user.name=Test -c user.email=test@example.com commit -qm first
}

in_state() { agent ps --json | jq -es --arg name "$1" --arg state "$2" 'any(.name == $name and .state == $state)' >/dev/null; }

# when MATCH REPLY: the reply is only for a request whose last message holds MATCH.
when() { jq -c --arg match "$1" '. + {$match}' <<<"$2"; }
runs() { calls bash "$(jq -nc --arg command "$1" '{$command}')"; }
export DONE='{"text":"Done.","times":-1}'

# recipe TEXT: runs the cookbook's recipe that holds TEXT.
recipe() {
    local n=1
    until [[ $(fenced man/agent-cookbook.7.scd "$n") == *"$1"* ]]; do ((++n < 100)) || return 1; done
    example man/agent-cookbook.7.scd "$n"
}

clean_up() {
    end_tmux
    agent ps --json | jq -r .id | xargs -r agent stop
}
