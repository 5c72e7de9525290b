#!/usr/bin/env bash
# Bash completion for every agent program. Each one knows its own words; files are the fallback.

_agent_complete() {
    local words=() word
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do # bash splits --flag=value in three
        [[ $word == = ]] || words+=("$word")
    done
    [[ ${COMP_WORDS[COMP_CWORD]} != = ]] || words+=("")
    mapfile -t COMPREPLY < <("$1" --complete "${words[@]}" 2>/dev/null)
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

complete -o default -F _agent_complete agent agent-{loop,stream,tool,session,hook,tui,term,web,serve,mcp}
