# What zsh reads as its .zshenv in one of our terminals. shell.h describes the marks.
if [[ -n $AGENT_TERM_BEFORE ]]; then ZDOTDIR=$AGENT_TERM_BEFORE; else unset ZDOTDIR; fi
unset AGENT_TERM_BEFORE
[[ -r ${ZDOTDIR-$HOME}/.zshenv ]] && source "${ZDOTDIR-$HOME}/.zshenv"

__agent_term_mark() {
    local code=$? mark=D
    local -a reply
    if [[ -z ${__agent_term_started-} ]]; then
        typeset -g __agent_term_started=1
        printf '\e]633;agent-term;A\a'
    else
        zselect -t 0 -r 0 && mark=P
        printf '\e]633;agent-term;%s;%d;%d\a' $mark $code ${(%):-%j}
    fi >/dev/tty
}
__agent_term_start() { printf '\e]633;agent-term;C\a' >/dev/tty }

zmodload zsh/zselect
precmd_functions+=(__agent_term_mark)
preexec_functions+=(__agent_term_start)
