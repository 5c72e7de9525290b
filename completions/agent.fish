# Fish completion for the agent program that this file is named after, which knows its own words.

function __agent_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    $words[1] --complete $words[2..] "$typed" 2>/dev/null
end

complete -c (string replace -r '^.*/|\.fish$' '' -a -- (status filename)) -a '(__agent_complete)'
