# What fish runs after its config in one of our terminals. shell.h describes the marks.
function __agent_term_start --on-event fish_preexec
    printf '\e]633;agent-term;C\a' >/dev/tty
end

function __agent_term_mark --on-event fish_prompt
    set -l code $status
    set -l mark D
    if not set -q __agent_term_started
        set -g __agent_term_started
        printf '\e]633;agent-term;A\a'
    else
        bash -c 'read -rt 0'; and set mark P
        printf '\e]633;agent-term;%s;%d;%d\a' $mark $code (count (jobs -p))
    end >/dev/tty
end
