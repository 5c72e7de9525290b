#!/bin/sh
# What sh reads as $ENV in one of our terminals. shell.h describes the marks.
exec 3<&-
ENV=$AGENT_TERM_BEFORE
unset AGENT_TERM_BEFORE
# shellcheck source=/dev/null
[ -r "$ENV" ] && . "$ENV"

__agent_term_mark() {
    bash -c 'read -rt 0' || printf '\033]633;agent-term;D;%d;0\007' "$1" >/dev/tty
}

# shellcheck disable=SC2016
PS1='$(__agent_term_mark $?)'$PS1
printf '\033]633;agent-term;A\007'
