#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031 # the confined shell expands these; each test has its own PATH
# Real toolchains, laid in the closed home folder as their version managers lay them, and real
# installers of git hooks.

RUSTUP=$(command -v rustup || true)
RUST=$(rustc --print sysroot 2>/dev/null || true)
PYENV=$(pyenv root 2>/dev/null || true)
PYTHON=$(pyenv prefix 2>/dev/null || true)
GO=$(go env GOROOT 2>/dev/null || true)
NODE=$(command -v node || true)
NPM=$(command -v npm || true)

load ../support/common
load ../confine/common

prepare() { echo decoy >~/.zshrc && mkdir -p ~/code/project && cd ~/code/project || return; }

# lay FROM TO
lay() { mkdir -p "$(dirname "$2")" && { cp -al "$1" "$2" 2>/dev/null || cp -aT "$1" "$2"; }; }

builds() {
    run -0 agent-tool bash timeout=280 command="$1"
    [[ $output == *built* && $output != *sandbox]* ]]
    run -1 confined cat ~/.zshrc
}

@test "cargo, from rustup" {
    [[ -n $RUSTUP ]] || skip "rustup is not installed"
    lay "$(realpath "$RUSTUP")" ~/.cargo/bin/rustup; lay "$RUST" ~/.rustup/toolchains/"${RUST##*/}"
    for name in cargo rustc rustdoc; do ln -s rustup ~/.cargo/bin/$name; done
    printf '[build]\njobs = 1\n' >~/.cargo/config.toml
    PATH=~/.cargo/bin:$PATH
    rustup default "${RUST##*/}"
    builds 'cargo init -q && cargo run -q && cargo test -q && echo built'
}

@test "python, from pyenv, with a virtual environment" {
    [[ $PYTHON == "$PYENV"/versions/* ]] || skip "pyenv is not installed"
    for part in bin libexec pyenv.d "${PYTHON#"$PYENV"/}"; do lay "$PYENV/$part" ~/.pyenv/"$part"; done
    export PYENV_ROOT=~/.pyenv
    PATH=~/.pyenv/shims:~/.pyenv/bin:$PATH
    echo "${PYTHON##*/}" >~/code/.python-version; pyenv rehash
    unset PYENV_ROOT
    builds 'python -m venv .venv && .venv/bin/pip --version && realpath .venv/bin/python && echo built'
    confined grep -q "$HOME/.pyenv" .venv/pyvenv.cfg
}

@test "npm, from nvm" {
    [[ -n $NPM ]] || skip "npm is not installed"
    local version=~/.nvm/versions/node/v1
    lay "$(realpath "$NODE")" $version/bin/node; lay "$(realpath "$(dirname "$(realpath "$NPM")")/..")" $version/lib/node_modules/npm
    ln -s ../lib/node_modules/npm/bin/npm-cli.js $version/bin/npm
    PATH=$version/bin:$PATH
    echo '{}' >~/package.json; echo 'fund=false' >~/.npmrc
    echo '{"name":"a","version":"1.0.0","scripts":{"build":"node -p process.execPath"}}' >package.json
    builds 'npm install --offline && npm run build | grep .nvm && echo built'
}

@test "go, from a folder that only PATH names, and gcc with a library in ~/.local" {
    [[ -n $GO ]] || skip "go is not installed"
    lay "$GO" ~/sdk/go
    PATH=~/sdk/go/bin:$PATH
    go env -w GOFLAGS=-buildvcs=false
    printf 'package main\nfunc main() { println("built") }\n' >main.go
    builds 'go mod init a && go env GOROOT | grep sdk/go && go env GOFLAGS | grep vcs && go run .'
    mkdir -p ~/.local/include; echo '#define WORD "built"' >~/.local/include/word.h
    builds 'echo "int puts(); int main() { puts(WORD); }" | gcc -std=c11 -I ~/.local/include -include word.h -xc - && ./a.out'
}

# with_one_answer COMMAND: it is refused cleanly with nobody to ask, and works after one answer.
with_one_answer() {
    run agent-tool bash command="$1"
    [[ $output == *"--allow-git-hooks would allow it"* ]]
    git commit -q --allow-empty -m unhooked
    stage; call "$1"; hear question; answer allow; hear tool_result
    holds '.[0].is_error | not'
}

@test "pre-commit" {
    command -v pre-commit || skip "pre-commit is not installed"
    repository .
    with_one_answer 'pre-commit install'
    echo 'repos: [{repo: local, hooks: [{id: a, name: a, entry: touch hooked, language: system}]}]' >.pre-commit-config.yaml
    call 'git add . && git commit -m a'; hear tool_result
    [[ -e hooked ]]
}

@test "husky" {
    [[ -n $NPM ]] || skip "npm is not installed"
    repository .; echo '{"scripts":{"test":"touch hooked"}}' >package.json
    PATH=$PATH:${NODE%/*}
    npm install --no-audit --no-fund husky@9 || skip "husky cannot be fetched"
    with_one_answer 'npx husky init'
    call 'npm install --offline && git commit --allow-empty -m a'; hear tool_result
    [[ -e hooked && $output != *refused* ]]
}
