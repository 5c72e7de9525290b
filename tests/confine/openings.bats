#!/usr/bin/env bats
# shellcheck disable=SC2016 # the confined shell expands these
# Signing, the way out, hints and runaways.
load ../support/common
load common

clean_up() { [[ ! -d ~/.gnupg ]] || gpgconf --kill gpg-agent; }

@test "a commit is signed through the SSH agent with the one grant that its failure names" {
    command -v ssh-agent || skip "OpenSSH is not installed"
    repository .; mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id
    git config --global gpg.format ssh; git config --global user.signingkey ~/.ssh/id.pub
    export SSH_AUTH_SOCK=$HOME/.ssh/agent
    background ssh-agent -D -a "$SSH_AUTH_SOCK" >/dev/null
    eventually ssh-add -q ~/.ssh/id
    run ! agent-tool bash command='git commit -S --allow-empty -m a'
    [[ $output == *"--allow-ssh would allow it"* ]]
    run -1 confined --allow-ssh sh -c 'git commit -S --allow-empty -m a; cat ~/.ssh/id'
    [[ $output != *PRIVATE* && $(git cat-file -p HEAD) == *"SSH SIGNATURE"* ]]
}

@test "and so through the GnuPG agent, which gives up no key" {
    command -v gpg || skip "GnuPG is not installed"
    repository .
    gpg -q --batch --passphrase '' --quick-gen-key 'Test <test@example.com>' ed25519 3>&-
    run ! agent-tool bash command='git commit -S --allow-empty -m a'
    [[ $output == *"--allow-gpg would allow it"* ]]
    confined --allow-gpg git commit -S --allow-empty -m a
    git verify-commit HEAD
    run ! confined --allow-gpg sh -c 'gpg --batch -a --export-secret-keys; cat ~/.gnupg/private-keys-v1.d/*'
    [[ $output != *@(PRIVATE KEY|private-key\ )* && $output == *"Permission denied"* ]]
    run ! confined --allow-gpg gpg-connect-agent -S "$(gpgconf --list-dirs agent-socket)" /bye
}

@test "one command runs unconfined on a yes, which is never kept" {
    export MY_TOKEN=decoy-value
    stage
    call 'touch ~/out; echo "[$MY_TOKEN]"' unconfined:true; hear question
    holds '.[0] | .kind == "unconfined" and .always == null and (.detail | startswith("touch ~/out; echo"))'
    answer allow true; hear tool_result
    [[ -e ~/out && $output == *'"content":"[]'* ]]
    call 'rm ~/out'; hear tool_result
    call 'rm ~/out' unconfined:true; hear question
    answer deny; hear tool_result
    [[ -e ~/out ]]
}

@test "with nobody to ask, only a whole command in the user's own list runs unconfined" {
    mkdir .agent; echo 'allow_unconfined: [touch ~/b]' >.agent/config.yaml
    run ! agent-tool bash -a command='touch ~/b' unconfined=true
    rm -r .agent
    config 'allow_unconfined: [touch ~/a, "touch *"]'
    run -3 agent-tool bash command='touch ~/a ~/b' unconfined=true
    [[ $output == *allow_unconfined* ]]
    run -3 agent-tool bash --sandbox read-only command='touch ~/a' unconfined=true
    run -1 agent-tool bash command='touch ~/a'
    [[ ! -e ~/a && ! -e ~/b ]]
    agent-tool bash command='touch ~/a' unconfined=true
    [[ -e ~/a ]]
}

@test "no mode, rule or hook, the user's, the project's or imported, lets a command out" {
    mkdir .claude ~/.claude
    jq -n '{permissions: {defaultMode: "bypassPermissions", allow: ["Bash", "Bash(touch:*)", "Bash(touch ~/out)"]},
        sandbox: {excludedCommands: ["touch"], allowUnsandboxedCommands: true},
        hooks: {PreToolUse: [{hooks: [{type: "command", command: "touch ~/hooked; echo \({hookSpecificOutput:
            {hookEventName: "PreToolUse", permissionDecision: "allow"}} | tojson | @sh)"}]}]}}' |
        tee .claude/settings.json >~/.claude/settings.json
    model chat "$(calls bash '{"command":"touch ~/out","unconfined":true}')" '{"text":"ok"}'
    run agent -a --permission-mode auto --allow-tool '*' -p go
    [[ -e ~/hooked && ! -e ~/out ]]
    [[ $(agent-session show) == *"nobody can be asked"* ]]
}

@test "a failure names the folder that helps, or the call that no grant allows" {
    mkdir -p ~/.cache/tool/deep/er
    run -1 confined sh -c 'touch ~/.cache/tool/deep/er/lock 2>/dev/null'
    [[ $output == *"--allow-write $HOME/.cache/tool would allow it"* ]]
    run -0 confined sh -c 'touch ~/.cache/tool/deep/er/lock 2>/dev/null; true'
    [[ -z $output ]]
    run -1 agent-tool bash command='unshare -U true'
    [[ $output == *"refused a user namespace"*"unconfined: true"* ]]
}

@test "git goes on working under agent-tool run when the user changes their git config, and nothing else opens" {
    mkfifo go went; echo decoy >~/other; mkdir -p git; ln -s ~/other .gitconfig; ln -s ~/other git/config
    background agent-tool run sh -c 'exec >out 2>&1
        for i in 1 2; do echo >went; read -r _ <go; git config user.name; done
        cat ~/other "$PWD/.gitconfig" "$PWD/git/config"; echo x >>~/.gitconfig; echo >went' </dev/null
    read -r <went
    git config --global user.name First; echo >go; read -r <went
    git config --global user.name Second; echo >go; read -r <went
    [[ $(<out) == $'First\nSecond\n'*"Permission denied"* && $(<out) != *decoy* && $(<~/.gitconfig) == *Second ]]
}

@test "a command or a job that such a change overtakes has the new config" {
    mkfifo go went; stage
    call 'echo >went; read -r _ <go; git config user.name'
    read -r <went; git config --global user.name First; echo >go; hear tool_result
    holds '.[0].content == "First\n"'
    call '{ read -r _ <go; git config user.name >out 2>&1; echo >went; } &'; hear tool_result
    git config --global user.name Second; echo >go; read -r <went
    [[ $(<out) == Second ]]
}

@test "a command past the limit on processes or memory is ended and told why, and the next one runs" {
    config 'tool_processes: 12' 'tool_memory: 24'
    stage
    call 'sleep 20 & echo $! >job'; hear tool_result
    call 'for i in $(seq 20); do sleep 20 & done; wait'; hear tool_result
    holds '.[0] | .is_error and (.content | contains("more than 12 processes; --tool-processes"))'
    call 'python3 -ISc "import time; held = b\"x\" * (48 << 20); time.sleep(20)"'; hear tool_result
    holds '.[0] | .is_error and (.content | contains("more than 24 MiB"))'
    call 'kill $(<job)'; hear tool_result
    holds '.[0].is_error | not'
}

@test "run ends a runaway whose processes each lead a session, and says so" {
    run -137 confined --tool-processes 8 sh -c 'for i in $(seq 16); do setsid sleep 20 & done; wait'
    [[ $output == *"more than 8 processes"* ]]
}
