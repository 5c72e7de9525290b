#!/usr/bin/env bash
# What bash reads in place of ~/.bashrc in one of our terminals. shell.h describes the marks.
exec 3<&-

if [[ $AGENT_TERM_BARE ]]; then
    PS1='$ ' PS2='> ' PROMPT_COMMAND=
    unset HISTFILE
    set +H +o history
    bind 'set disable-completion on' 'set enable-bracketed-paste off'
elif [[ -r ~/.bashrc ]]; then
    # shellcheck source=/dev/null
    . ~/.bashrc
fi
unset AGENT_TERM_BARE

__agent_term_mark() {
    local status=$? jobs='\j' mark=D
    if [[ -z ${__agent_term_started-} ]]; then
        __agent_term_started=1
        printf '\e]633;agent-term;A\a'
    else
        read -rt 0 && mark=P
        printf '\e]633;agent-term;%s;%d;%d\a' "$mark" "$status" "${jobs@P}"
    fi >/dev/tty
    return "$status"
}

PROMPT_COMMAND=$'__agent_term_mark\n'${PROMPT_COMMAND-}
PS0=${PS0-}'\e]633;agent-term;C\a'
