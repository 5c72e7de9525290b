#!/usr/bin/env bash
# Drives the real programs in a tmux of the test's own, and reads its screen.

tm() { tmux -S "$SCRATCH/tmux" "$@"; }

clean_up() {
    [[ -S $SCRATCH/tmux ]] || return 0
    [[ -n ${BATS_TEST_COMPLETED-} ]] || screen
    local loop
    loop=$(loop_pid 2>/dev/null); STARTED+=("$loop") # it would outlast its terminal
    end_tmux
}

# terminal COLUMNS ROWS: starts a shell, whose prompt is "sh>".
terminal() {
    printf '%s\n' 'set -g status off' 'set -g history-limit 5000' 'set -g set-clipboard on' \
        'set -g default-terminal screen-256color' >"$SCRATCH/tmux.conf"
    unset SSH_CONNECTION VISUAL STY COLORFGBG COLORTERM DISPLAY WAYLAND_DISPLAY
    PS1='sh> ' SHELL=/bin/sh tm -u -f "$SCRATCH/tmux.conf" new-session -d -x "$1" -y "$2" \
        "PS1='sh> ' exec bash --norc --noediting" 3>&-
}

# start WORDS: runs `agent WORDS` at 80x24, and waits for its editor.
start() {
    [[ -S $SCRATCH/tmux ]] || terminal 80 24
    enter "clear; agent $*"
    sees '›'
}

# SC2120: some callers give options.
# shellcheck disable=SC2120
screen() { tm capture-pane -p "$@"; }
scrollback() { screen -S -; }
press() { tm send-keys "$@"; }
types() { tm send-keys -l -- "$1"; }
enter() { tm send-keys -l -- "$1" \; send-keys Enter; }
paste_file() { tm load-buffer "$1" \; paste-buffer -p; }
state() { tm display-message -p "$1"; }

shows() {
    local text now
    now=$(screen)
    for text; do [[ $now == *"$text"* ]] || return 1; done
}
lacks() { ! shows "$1"; }
# sees TEXT...: waits until the screen has them all.
sees() { eventually shows "$@"; }
was_shown() { [[ $(scrollback) == *"$1"* ]]; }
times_shown() { scrollback | grep -cF -- "$1" || true; }
shown_times() { (($(times_shown "$2") == $1)); }
is() { [[ $(state "$1") == "$2" ]]; }

editor_has() { [[ $(screen | grep '^›' | tail -1) == "›${1:+ $1}" ]]; }
# edits TEXT KEY...: after the keys, the editor's first row is that.
edits() {
    press "${@:2}"
    eventually editor_has "$1"
}

runs_ended() { (($(times_shown ⏱) >= $1)); }
# ask TEXT: sends it, and waits for the run's end.
ask() {
    local before
    before=$(times_shown ⏱)
    enter "$1"
    eventually runs_ended $((before + 1))
}

# chooses KEY: once the question has the keyboard.
chooses() {
    sees 'a letter chooses'
    press "$1"
    sees 'enter confirms'
    press Enter
}

at_shell() { [[ $(screen | grep . | tail -1) == 'sh>' ]]; }
# The shell is back, with the terminal as it was.
restored() {
    eventually at_shell
    is '#{cursor_flag}#{alternate_on}#{mouse_any_flag}#{wrap_flag}' 1001
    [[ $(stty -a -F "$(state '#{pane_tty}')") == *' icanon'*' echo '* ]]
}

tui_pid() { pgrep -P "$(state '#{pane_pid}')"; }
loop_pid() { pgrep -x -P "$(tui_pid)" agent-loop; }
last_said() { jq -r '[.turns[] | select(.role == "user")][-1].text' "$REQUESTS" | tail -"${1:-1}"; }
