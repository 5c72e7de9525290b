#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2088,SC2030,SC2031 # others expand these; each test has its own PATH
# The home folder is closed but for a list. Every secret here is a decoy.
load ../support/common
load common
load ../agent-tui/screen

# lay TEXT PATH...: makes each file in the home folder.
lay() {
    local text=$1 path
    for path in "${@:2}"; do mkdir -p ~/"$(dirname "$path")"; echo "$text" >~/"$path"; done
}

@test "other projects, shell profiles and unlisted settings cannot be read, by any tool" {
    local closed=(code/other/.env .zshrc .bashrc .m2/settings.xml snap/firefox/common/a/logins.json
        .config/some-new-tool/token .local/share/some-app/db .cache/some-app/session go/src/other/.env
        .gradle/gradle.properties .cargo/some-token .claude/history.jsonl Documents/taxes)
    lay decoy "${closed[@]}"
    lay 'index-url = https://me:decoy@example.com/simple' .config/pip/pip.conf
    mkdir ~/code/mine; cd ~/code/mine; ln -s ~/.zshrc link
    run -1 agent-tool bash command="cat link ~/.config/pip/pip.conf ${closed[*]/#/\~/}"
    [[ $output != *decoy* && $output == *"--allow-read $HOME/code/other/.env would"* ]]
    run -3 agent-tool read path=link
    [[ $output == *"--allow-read $HOME/.zshrc would allow it"* ]]
    run ! agent-tool grep pattern=decoy path=..
    [[ $output != *decoy* ]]
    run -0 agent-tool --allow-read ~/code/other read path=../other/.env
    [[ $output == *decoy* ]]
}

@test "started in the home folder, tools read its visible files and no others" {
    lay decoy .zshrc snap/firefox/logins.json; lay open notes/todo; cd ~
    run -1 confined cat notes/todo .zshrc snap/firefox/logins.json
    [[ $output == open* && $output != *decoy* ]]
}

@test "a grant for reading opens no key, and lets nothing be written" {
    lay decoy .ssh/id .config/agent/key; lay open .zshrc
    run -2 confined --allow-read ~ --allow-read ~/.ssh sh -c 'cat ~/.zshrc ~/.ssh/id ~/.config/agent/key; : >~/.zshrc'
    [[ $output == open* && $output != *decoy* ]]
}

@test "toolchains on PATH, fetched packages, settings and skills can be read, through links too" {
    local open=(opt/zig/lib/std opt/zig/bin/zig bin/mine code/tool/bin/tool .local/lib/python3/a.py
        apps/venv/lib/a.py apps/venv/bin/app .rustup/settings.toml .cargo/registry/a .m2/repository/a
        go/pkg/mod/a .config/pip/pip.conf code/.editorconfig .tool-versions dotfiles/ignore code/skill/SKILL.md)
    lay open "${open[@]}"
    lay decoy code/tool/.env code/tool/lib.c dotfiles/zshrc .local/share/app/db
    chmod +x ~/apps/venv/bin/app
    mkdir -p ~/.local/bin ~/.claude/skills ~/code/mine; cd ~/code/mine
    ln -s ~/apps/venv/bin/app ~/.local/bin; ln -s ~/code/skill ~/.claude/skills
    printf '[include]\npath = .gitconfig.local\n' >~/dotfiles/gitconfig; ln -s dotfiles/gitconfig ~/.gitconfig
    printf '[user]\nname = Me\n[core]\nexcludesFile = ~/dotfiles/ignore\n' >~/.gitconfig.local
    PATH=$PATH:~/opt/zig/bin:~/bin:~/code/tool/bin:~/.local/bin:~
    confined cat "${open[@]/#/$HOME/}"
    [[ $(confined git config user.name) == Me ]]
    run -1 confined cat ~/code/tool/{.env,lib.c} ~/dotfiles/zshrc ~/.local/share/app/db
    [[ $output != *decoy* ]]
}

@test "a link that a tool leaves on PATH opens nothing in the next run" {
    lay decoy .zshrc private/notes; mkdir ~/mine; cd ~/mine
    PATH=$PATH:$PWD/bin:$PWD/linked
    confined sh -c 'mkdir bin && ln -s ~/.zshrc bin && ln -s ~/private linked'
    for level in workspace read-only; do
        run -1 confined --sandbox $level cat ~/.zshrc ~/private/notes
        [[ $output != *decoy* ]]
    done
}

@test "read asks for a closed file, once or always" {
    lay text notes; stage
    local read='{"type":"tool_call","id":"r","name":"read","input":{"path":"~/notes"}}'
    tell "$read"; hear question; holds '.[0].kind == "read"'
    answer allow; hear tool_result; holds '.[0].content | contains("text")'
    call 'cat ~/notes'; hear tool_result; holds '.[0].is_error'
    call 'cat ~/notes' 'allow_read:"~/notes"'; hear question; answer allow true; hear tool_result
    [[ $(confined cat ~/notes) == text ]]
}

@test "a path from the keyboard is granted, and one in other text, or the home folder itself, is not" {
    lay open a.txt 'b c/d' e.c f; lay decoy piped .zshrc .ssh/id; stage
    tell '{"type":"expand","text":"see ~/piped"}'
    tell '{"type":"expand","keyboard":true,"text":"In ~/ and /, see ~/a.txt, \"~/b c\" (~/e.c:3:1), ~/.ssh/id and @~/f."}'
    until [[ ${output-} == *'<file'*open* ]]; do read -r -t 30 output <&"$FROM"; done
    call 'cat ~/a.txt ~/b\ c/d ~/e.c ~/piped ~/.zshrc ~/.ssh/id'; hear tool_result
    [[ $output == *'open\nopen\nopen\n'* && $output != *decoy* ]]
}

@test "secret variables are withheld, and the user and the model are told which and how to pass one" {
    export SSHPASS=decoy-1 DATABASE_URL=postgres://me:decoy-2@db/x DB_PW=decoy-3 SSH_ASKPASS=/bin/false
    model chat "$(calls bash '{"command":"env"}')" "$(calls bash '{"command":"true"}')" "$(says fine)"
    run -0 agent -n -p go
    for told in "$output" "$(tail -1 "$REQUESTS" | grep -o "look like.\{150\}" | tail -1)"; do
        told=$(grep -o 'look like secrets: [^;]*;.\{70\}' <<<"$told")
        [[ $told == *SSHPASS* && $told == *DATABASE_URL* && $told == *DB_PW*env.pass* ]]
        [[ $told != *@(ASKPASS|API_KEY|$'\n')* ]]
    done
    run -1 grep -r decoy "$REQUESTS" "$STATE"
    run -0 confined true
    [[ $output == *SSHPASS* ]]
}

@test "tokens in the config that git and Cargo must read are masked" {
    repository .; git remote add origin https://me:decoy7Rk29xQm@example.com/a
    git config http.https://example.com/.extraheader 'AUTHORIZATION: basic decoyZGVjb3k6eA=='
    git config --global url.https://decoy-long-token-as-the-user-name@example.com/.insteadOf https://example.com/
    git config --global github.token decoy_9Hq41LzP
    lay $'[registry]\ntoken = "decoyC10aB77k"' .cargo/config.toml
    stage; call 'git config -l; git remote -v; cat ~/.cargo/config.toml'; hear tool_result
    [[ $output != *decoy* && $output == *'me:[secret:GIT_TOKEN'*CARGO_TOKEN* ]]
}

@test "a path that is typed in the terminal interface is granted, and one that is piped to agent is not" {
    lay wanted notes; lay decoy other
    local both
    both=$(calls bash '{"command":"cat ~/notes ~/other"}')
    model chat "$both" "$(says fine)"
    echo 'see ~/notes' | agent -p 'and ~/other'
    run -1 grep 'wanted\|decoy' "$REQUESTS"
    model chat "$both" "$(says fine)"
    start
    ask 'see ~/notes, please'
    grep -q wanted "$REQUESTS"
    run -1 grep decoy "$REQUESTS"
}
