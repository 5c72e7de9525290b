#!/usr/bin/env bats
# shellcheck disable=SC2016
load ../support/common
load term

prepare() { echo 'PS1="$ "' >"$HOME/.bashrc"; }

clean_up() {
    [[ ! -S $SCRATCH/tmux ]] || end_tmux
    stop_service
}

@test "a terminal keeps its state between commands, and the service leaves with the last one" {
    run -0 agent-term new --name work 'cd /usr; kept=42'
    [[ $output =~ ^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab] ]]
    id=$output service=$(service_pid)
    agent-term wait work
    enter "${id:0:8}" 'echo "$kept in $PWD on $TERM"'
    run -7 enter work '(exit 7)'
    run -2 enter work 'fi'
    run -3 enter work $'true\n(exit 3)'
    agent-term read work | grep -qx '42 in /usr on xterm-256color'
    [[ $(agent-term list) == "${id:0:8}  work "*" active "*"$WORK"* ]]
    agent-term stats work | grep -Eq '^isActive +true'
    run -1 agent-term new --name work
    [[ $output == *"called 'work' already"* ]]
    [[ $(stat -c %a "$STATE/agent-term.sock") == 600 ]]
    [[ $(ss -Htlnp) != *"pid=$service,"* ]]

    agent-term kill work
    eventually gone "$service"
    run -1 agent-term read work
    [[ $output == *"there are no terminals" && ! -e $STATE/agent-term.sock ]]
}

@test "a wait ends on a pattern but not on its echo, on quiet, on a timeout, or with the shell" {
    mkfifo gate
    agent-term new -n t 'echo started; cat gate; echo READY on $((8000 + 80)); cat'
    agent-term wait t --pattern started
    run -124 agent-term wait t --pattern ready --timeout 0.05
    echo >gate
    run -0 agent-term wait t --pattern 'ready on \d+'
    [[ $output == "READY on 8080" ]]
    agent-term wait t --quiet 0.05 --json | jq -e '.reason == "quiet" and .status.isRunning'
    eventually pgrep -s "$(agent-term list --json | jq .terminals[0].pid)" -fx cat
    agent-term send t --keys C-c
    run -130 agent-term wait t

    agent-term send t false
    run -1 agent-term wait t --pattern never
    [[ $output == *"no line had matched" ]]
    agent-term send t '(cat gate; echo late) &'
    background agent-term wait t --pattern '^.*late$'
    echo >gate
    wait "$PID"
    run -1 agent-term wait t --pattern '(a{999}){999}'
    [[ $output == *"too big"* ]]

    run -5 enter t 'printf bye; exit 5'
    [[ $(agent-term list) == *"exited 5"* && $(agent-term read t) == *bye* ]]
    run -1 agent-term send t more
    [[ $output == *"has ended, with status 5" ]]
}

@test "a Python REPL, vi and another shell can be driven" {
    agent-term new -n py 'python3 -q'
    agent-term wait py --pattern '>>>'
    agent-term send py 'print(6 * 7, "é漢")'
    [[ $(agent-term wait py --pattern '42') == "42 é漢" ]]
    agent-term send py 'print("asleep", flush=True); __import__("time").sleep(99)'
    agent-term wait py --pattern '^asleep'
    agent-term send py -k Ctrl+C
    agent-term wait py --pattern KeyboardInterrupt

    printf 'one\ntwo\n' >notes
    agent-term new -n edit 'vi notes'
    agent-term wait edit --pattern two
    agent-term send edit -k 'j A'
    agent-term send edit ' and three' -k Escape
    eventually shows edit '^two and three$'
    [[ $(agent-term read edit --screen | head -3) == $'one\ntwo and three\n~' ]]
    enter edit :wq
    [[ $(<notes) == $'one\ntwo and three' && $(agent-term read edit) != *'~'* ]]

    agent-term new -n plain --shell sh 'echo $((1 + 2))x'
    agent-term wait plain --pattern 3x
    agent-term wait plain --timeout 30
}

@test "zsh, fish and sh read their own start-up files, and give the status of all that was typed" {
    mkdir -p ~/.config/fish ~/.local/share/fish/generated_completions ~/zdot
    echo 'mine=zsh' >~/zdot/.zshrc; echo 'set mine fish' >~/.config/fish/config.fish; echo 'mine=sh' >~/.shrc
    for shell in sh zsh fish; do
        ZDOTDIR=~/zdot ENV=~/.shrc agent-term new -n "$shell" --shell "$shell" 'sh -c "exit 7"'
        run -7 agent-term wait "$shell" --timeout 30
        run -3 enter "$shell" $'true\necho is-$mine; sh -c "exit 3"'
        agent-term read "$shell" | grep -q "is-$shell"
        enter "$shell" 'test "$ZDOTDIR$ENV" = "$HOME/zdot$HOME/.shrc"'
    done
}

@test "reading gives what a person saw, and programs get answers to their queries" {
    agent-term new -n t --cols 40
    cat >draw <<'END'
for i in $(seq 300); do printf '\r\e[32m%d%%\e[0m of the way\e[K' "$i"; done; echo
for i in 1 2 3; do printf 'a: %d\nb: %d\n\e[2A' "$i" "$i"; done; printf '\e[2B'
printf 'abx\bc\n\n%0100d\n\e]0;title\a' 0
printf '\e[H\e[2Jcleared\n'
IFS='[' read -rsd R -p $'\e[6n' _ place; echo "at $place"
END
    enter t 'bash draw'
    run -0 agent-term read t
    [[ $output == "\$ bash draw
300% of the way
a: 3
b: 3
abc

$(printf %0100d 0)
cleared
at 2;1"* ]]
    (($(agent-term read t --raw | wc -c) > 10 * ${#output}))
    [[ $(agent-term read t --screen) == $'cleared\nat 2;1'* ]]
}

@test "a shell is confined to its folder, sees no secrets, and cannot reach the service" {
    mkdir ../outside ../granted
    MY_API_KEY=decoy PLAIN=seen agent-term new -n t --allow-write ../granted
    enter t 'touch inside ../granted/file && [[ -z $MY_API_KEY && $PLAIN == seen ]]'
    run -1 enter t 'touch ../outside/file'
    run -1 enter t 'agent-term list'
    [[ -e inside && -e ../granted/file && ! -e ../outside/file ]]
    agent-term new -n free --sandbox off
    enter free 'touch ../outside/file'
}

@test "killing a terminal ends its jobs, even those that ignore the signal or leave" {
    agent-term new -n t
    enter t 'sleep 999 & echo $! >plain; (trap "" TERM HUP; echo $BASHPID >deaf; exec sleep 999) &'
    enter t 'setsid sh -c "echo \$\$ >daemon; exec sleep 999"; echo $$ >shell'
    eventually test -s deaf -a -s daemon -a -s shell
    agent-term kill t
    for file in plain deaf daemon shell; do eventually gone "$(<$file)"; done
}

@test "Ctrl+C gets past input that nobody reads" {
    agent-term new -n t 'sleep 999'
    eventually pgrep -s "$(agent-term list --json | jq .terminals[0].pid)" -x sleep
    yes 'touch unread' | head -20000 | agent-term send t
    agent-term send t --keys C-c
    run -130 agent-term wait t --timeout 30
    [[ ! -e unread ]]
}

@test "the user's own git hook stays, though a terminal elsewhere is busy and theirs is killed" {
    git init -q; mkdir ../elsewhere
    agent-term new -n busy --cwd "$SCRATCH/elsewhere"
    agent-term new -n t; enter t true
    agent-term send busy 'while sleep 0.01; do :; done'
    cp /bin/true .git/hooks/pre-commit
    agent-term kill t
    [[ -e .git/hooks/pre-commit ]]
}

@test "an attached user sees the screen, types, resizes and detaches" {
    agent-term new -n t 'printf "\e[31mred\e[0m \e]52;c;c3RvbGVu\a\n"; read -rsp "Password: " word'
    mux() { tmux -S "$SCRATCH/tmux" -f /dev/null "$@" 3>&-; }
    sees() { mux capture-pane -ep | grep -q -- "$1"; }
    mux new-session -d -x 100 -y 30 'agent-term attach t; echo "left with $?"; cat' \; \
        set -g set-clipboard on \; set -g status off
    eventually sees '^Password:'
    sees $'\e\\[31mred'
    mux send-keys hunter2 Enter
    eventually shows t '^Password: \$$'
    enter t '[[ $word == hunter2 && $(tput cols) == 100 ]]'
    [[ -z $(mux list-buffers) ]]
    mux send-keys 'C-]'
    eventually sees 'left with 0'
    [[ $(agent-term list) == *active* ]]
}

@test "a service whose socket was removed leaves without making its folder, or removing a later one's" {
    local first second
    agent-term new -n first
    first=$(service_pid)
    STARTED+=("$first")
    rm -r "$STATE"
    agent-term new -n second
    kill "$first"
    eventually gone "$first"
    [[ $(agent-term list) == *second* ]]

    serve
    second=$(service_pid)
    STARTED+=("$second")
    agent-term kill second
    rm -r "$STATE"
    kill "$SERVER"
    eventually gone "$second"
    [[ ! -e $STATE ]]
}

@test "the manual's example runs" {
    sed -n '/^# EXAMPLES/,/^# SEE/p' "$ROOT/man/agent-term.1.scd" | sed -n '/^```/,/^```/{/^```/d;s/\\\\/\\/g;p}' >example
    run -0 bash -e example
    [[ $output == *'"GET / HTTP/1.1" 200'* ]]
}
