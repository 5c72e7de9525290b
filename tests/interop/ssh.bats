#!/usr/bin/env bats
# Against OpenSSH's server, which the test starts on loopback with keys of its own.
load ../support/common
load ../agent-loop/drive.bash
load ../agent/many.bash

prepare() {
    [[ -x /usr/sbin/sshd ]] || skip "sshd is not installed"
    ((UID != 0)) || mkdir -p /run/sshd
    FAR=$SCRATCH/far
    mkdir -p "$FAR/app"
    ssh-keygen -q -t ed25519 -N '' -f "$SCRATCH/host_key"
    ssh-keygen -q -t ed25519 -N '' -f "$SCRATCH/key"
    local port
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    printf '%s\n' "ListenAddress 127.0.0.1:$port" "HostKey $SCRATCH/host_key" "PidFile none" "StrictModes no" \
        "AuthorizedKeysFile $SCRATCH/key.pub" "UsePAM yes" "PasswordAuthentication no" \
        "SetEnv HOME=$FAR PATH=$PATH" >"$SCRATCH/sshd_config"
    printf '%s\n' "HostName 127.0.0.1" "Port $port" "IdentityFile $SCRATCH/key" "BatchMode yes" "LogLevel ERROR" \
        "StrictHostKeyChecking no" "UserKnownHostsFile /dev/null" >"$SCRATCH/ssh_config"
    background /usr/sbin/sshd -D -f "$SCRATCH/sshd_config" -E "$SCRATCH/sshd.log"
    disown
    eventually grep -qs 'Server listening' "$SCRATCH/sshd.log"
}

@test "tools run confined over SSH, the key and the session stay here, and a lost link costs one call" {
    config "stages: {tool: [ssh, -F, $SCRATCH/ssh_config, far, agent-tool, --workspace, $FAR/app]}" 'stage_timeout: 2'
    model anthropic "$(calls bash '{"command":"env >seen; touch ../outside"}')" "$(calls bash "$BLOCKS")" \
        "$(calls bash "$BLOCKS")" "$(calls bash '{"command":"sleep 5; echo slow"}')" "$(says Done.)"
    start_loop
    tell go
    for signal in KILL STOP; do
        await tool_delta begun
        kill "-$signal" "$(stage ssh)"
    done
    await result
    end_loop
    holds 'map(select(.type == "tool_result").content) | length == 4 and .[3] == "slow\n" and
        (.[1:3] | all(test("outcome is unknown")))' "$EVENTS"
    grep -q "^HOME=$FAR" "$FAR/app/seen"
    [[ ! -e $FAR/outside && -s $(agent-session path) ]]
    run ! grep -r test-key "$FAR"
}

@test "a fan-out runs over two logins" {
    command -v parallel >/dev/null || skip "GNU parallel is not installed"
    model chat '{"match":"Task","times":-1,"calls":[{"name":"write","input":{"path":"made","content":"1"}}]}' \
        '{"text":"Done.","times":-1}'
    HOME=$FAR agent config set model scripted
    HOME=$FAR agent config set base_url "$AGENT_BASE_URL"
    HOME=$FAR git config --global user.name Test
    HOME=$FAR git config --global user.email test@example.com
    git init -q "$FAR/app"
    HOME=$FAR git -C "$FAR/app" commit -q --allow-empty -m first
    seq -f "Task %g: it's \$HOME" 6 >tasks
    run -0 --separate-stderr "$ROOT/examples/fan-out/fan-out" tasks "$FAR/app" --ssh "ssh -F $SCRATCH/ssh_config" --sshlogin 2/one,2/two
    holds '.[0] | length == 6 and all(.result == "Done.") and (map(.branch) | unique | length == 6)'
    [[ $(cut -f2 tasks.log | sort -u | wc -l) == 3 ]]
    [[ $(git -C "$FAR/app" log --all --format=%s -- made | sort) == "$(<tasks)" ]]
}

@test "attempts and tasks spread over hosts that have no key and no clone" {
    command -v parallel >/dev/null || skip "GNU parallel is not installed"
    mkdir ../bin
    printf '#!/bin/sh\nexec /usr/bin/ssh -F %s "$@"\n' "$SCRATCH/ssh_config" >../bin/ssh
    chmod +x ../bin/ssh
    PATH=$SCRATCH/bin:$PATH
    printf 'test:\n\ttest -s made\n\tpwd | grep -q ^%s\n' "$FAR" >Makefile
    ln -s "$ROOT/examples" examples
    repository
    model chat "$(when Fix "$(runs 'env >made')" | jq -c '.times = -1')" "$DONE"
    seq -f "Fix %g: it's \$HOME {}" 4 >../tasks.txt
    recipe --host
    grep -q "^HOME=$FAR" made
    holds 'length == 4 and all(.result == "pass") and (map(.host) | unique == ["build1", "build2"])' ../outcomes.json
    [[ $(jq -r .task ../outcomes.json) == "$(<../tasks.txt)" && -z $(ls "$FAR/.cache/agent/copies") ]]
    [[ $(agent apply --diff "$(jq -rs '.[3].name' ../outcomes.json)") == *"b/made"* ]]
    run ! grep -r test-key "$FAR" made
}
