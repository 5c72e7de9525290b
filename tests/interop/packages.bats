#!/usr/bin/env bats
# shellcheck disable=SC2016 # the confined shell expands these
# Real package managers, confined: they reuse what the user has fetched, fetch the rest under
# --allow-registries, and leave the user's cache as it was. This needs the public registries.
load ../support/common
load ../confine/common

OUTER_PATH=$PATH
export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}

prepare() {
    PATH=$BIN:$OUTER_PATH
    unset CARGO_HOME GOPATH GOMODCACHE
}

needs() { command -v "$1" || skip "$1 is not installed"; }
listing() { find "$1" -printf '%p %C@\n'; }

@test "cargo, in a project under the home folder with a config there" {
    needs cargo
    mkdir ~/.cargo ~/project; cd ~/project
    printf '[alias]\nget = ["fetch", "-q"]\n' >~/.cargo/config.toml
    cargo init -q --lib; cargo add -q itoa@1; cargo get
    before=$(listing ~/.cargo)
    confined cargo check -q --offline
    confined --allow-registries sh -c 'cargo add -q ryu@1 && cargo get'
    [[ $(listing ~/.cargo) == "$before" ]]
}

@test "go" {
    needs go
    go mod init example.test/a; go get github.com/google/uuid@v1.6.0
    before=$(listing ~/go)
    confined go mod download
    confined --allow-registries go get github.com/google/go-cmp@v0.6.0
    [[ $(listing ~/go) == "$before" ]]
}

@test "maven" {
    needs mvn
    export MAVEN_OPTS=-Duser.home=$HOME
    echo '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version></project>' >pom.xml
    mvn -q -B clean
    before=$(listing ~/.m2)
    confined mvn -q -B -o clean
    [[ $(listing ~/.m2) == "$before" ]]
}

@test "npm, pnpm and Yarn ask the user's mirror, without the token" {
    outside_server
    printf 'registry=http://127.0.0.1:%s/\n//127.0.0.1:%s/:_authToken=decoy\nfetch-retries=0\n' "$PORT" "$PORT" >~/.npmrc
    mkdir ~/project; cd ~/project; echo '{}' >package.json
    for manager in npm pnpm yarn; do
        needs $manager
        run -0 confined $manager config list
        [[ $output == *"127.0.0.1:$PORT"* && $output != *decoy* ]]
        [[ $manager != yarn ]] || continue # it would try again for a minute
        run ! confined --allow-registries $manager add is-number
        [[ $output == *"served GET"* && $output != *@(decoy|sandbox]|EACCES)* ]]
    done
}

@test "Yarn 1 runs with tokens in both of its files, and takes the other settings" {
    needs yarn
    printf '%s\n' 'registry "https://yarn.invalid/"' '"//yarn.invalid/:_authToken" decoy' >~/.yarnrc
    echo 'npmAuthToken: decoy' >~/.yarnrc.yml
    mkdir ~/project; cd ~/project; echo '{}' >package.json
    run -0 confined yarn config list
    [[ $output == *https://yarn.invalid/* && $output != *decoy* ]]
    confined yarn install --offline
}

@test "Chromium names the flag that it needs, and with it runs" {
    needs chromium
    echo '<p>shown</p>' >a.html
    local quiet="--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
    run ! agent-tool bash command="chromium --headless $quiet --dump-dom a.html"
    [[ $output == *"[sandbox] "*--no-sandbox* ]]
    run -0 agent-tool bash command="chromium --headless $quiet --no-sandbox --dump-dom a.html"
    [[ $output == *"<p>shown</p>"* ]]
}
