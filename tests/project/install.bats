#!/usr/bin/env bats
load ../support/common

prepare() {
    PREFIX=$SCRATCH/stage/opt/agent
    INSTALLING=(make -s -C "$ROOT" -o all "BUILD=${BIN%/bin}" "DESTDIR=$SCRATCH/stage" PREFIX=/opt/agent)
    "${INSTALLING[@]}" install
    PATH=$PREFIX/bin:/usr/bin:/bin
}

@test "an installed agent works from where it was put, and uninstall leaves no file" {
    model chat "$(calls bash '{"command":"echo installed >proof"}')" "$(says Done.)"
    run -0 --separate-stderr agent -p -n go
    [[ $output == Done. && $(<proof) == installed ]]
    [[ -s $PREFIX/share/man/man1/agent.1 && -s $PREFIX/share/man/man7/agent-protocol.7 ]]
    "${INSTALLING[@]}" uninstall
    [[ -z $(find "$SCRATCH/stage" -type f) ]]
}

@test "the Debian package builds, and depends on our libraries and on the programs that we run" {
    command -v dpkg-shlibdeps >/dev/null || skip "dpkg-dev is missing"
    "${INSTALLING[@]}" install "DESTDIR=$WORK/deb/root" PREFIX=/usr
    env -C "$ROOT" DPKG_DEB_COMPRESSOR_TYPE=none .ci/deb "$WORK"
    [[ $(dpkg-deb --field agent_*.deb Depends) == *libcurl*libjq*ripgrep* ]]
    [[ $(dpkg-deb --contents agent_*.deb) == *' ./usr/bin/agent-loop'*' ./usr/lib/agent/libagent.so'* ]]
}

@test "bash completes commands, flags and their values" {
    offers() {
        bash -c 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _agent_complete "$1"; echo "${COMPREPLY[*]}"' \
            "$PREFIX/share/bash-completion/completions/$1" "$@"
    }
    [[ $(offers agent-session cont) == context ]]
    [[ $(offers agent --sandb) == --sandbox ]]
    [[ $(offers agent -p --api '') == "anthropic chat responses" ]]
    [[ $(offers agent --api = ch) == chat ]]
}

@test "fish completes commands, flags and their values" {
    offers() { fish --no-config -c "set fish_complete_path $PREFIX/share/fish/vendor_completions.d; complete -C '$1'"; }
    mkdir -p "$HOME/.local/share/fish/generated_completions"
    [[ $(offers 'agent-session cont') == context ]]
    [[ $(offers 'agent --sandb') == --sandbox ]]
    [[ $(offers 'agent -p --api ch') == chat ]]
}

@test "zsh completes a flag when Tab is pressed" {
    cat >drive.zsh <<'END'
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=($1 \$fpath); autoload -U compinit; compinit -u -D; echo load''ed"
zpty -r shell seen '*loaded*'
zpty -w shell $'agent --api ch\t--sandb\t\C-aecho got\'\':\C-e end\'\'ed'
zpty -r shell seen '*ended*'
print -r -- $seen
END
    run -0 zsh -f drive.zsh "$PREFIX/share/zsh/site-functions"
    [[ $output == *"got:agent --api chat --sandbox ended"* ]]
}
