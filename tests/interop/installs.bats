#!/usr/bin/env bats
# Each way to install, as an ordinary user meets it, in the trees that BARE_TREES names. They are
# not changed. Each needs what the demo does, and certificates:
#     debootstrap --variant=minbase --include=make,gcc,libc6-dev,ca-certificates RELEASE TREE
# shellcheck disable=SC2016 # the scripts in quotes are for the shell inside
load ../support/common
load ../agent-stream/helpers
load ../agent-tui/screen

prepare() {
    [[ ${BARE_TREES-} && $EUID == 0 ]] || skip "it needs root, and BARE_TREES"
    # inside UID SCRIPT: in $TREE, with our home folder. It is a program, so that tmux can run it too.
    cat >inside <<'END'
#!/bin/sh
exec unshare --mount sh -ec 'mount -t overlay overlay -o "lowerdir=$TREE,upperdir=changes,workdir=overlay" root
    mount -t proc proc root/proc; mount --rbind /dev root/dev; mount --bind "$HOME" root/home
    exec chroot --userspec="$1:$1" root env HOME=/home bash -lec "cd; $2"' - "$@"
END
    chmod +x inside
}

# built PATTERN TARGET: sets BUILT to the file that 'make TARGET' left.
built() {
    BUILT=$(compgen -G "$ROOT/build/$1" | sort -V | tail -n 1)
    [[ $BUILT ]] || skip "run 'make $2' first"
}

# use_tree TREE: starts afresh there, with a home that holds only the demo's project.
use_tree() {
    export TREE=$1
    unset HTTPS_PROXY
    rm -rf changes overlay port "$HOME"
    mkdir -p changes overlay root "$HOME"
    cp -R "$ROOT/examples/demo/project" "$HOME/leap"
    cp "$TREE/etc/skel/.profile" "$HOME"
    chown -R 1000:1000 "$HOME"
}

# Over HTTPS, trusting only the system's certificates, confined, and so that it can be undone.
fixes_the_demo() {
    model anthropic "$(calls bash '{"command":"touch ../outside; make test"}' grep '{"pattern":"is_leap"}')" \
        "$(calls edit '{"path":"leap.c","old_text":"year % 100 != 0;","new_text":"(year % 100 || !(year % 400));"}')" \
        "$(says Fixed.)"
    proxy model.example.test
    export AGENT_BASE_URL=https://model.example.test/v1
    run -1 ./inside 1000 'cd leap; agent -p -n hello'
    [[ $output == *certificate* ]]
    ./inside 0 'cat >>/etc/ssl/certs/ca-certificates.crt' <ca.pem
    run -0 ./inside 1000 'cd leap; agent -p -n "make the tests pass"; cp -R . ../fixed; make -BC ../fixed test
        agent undo --yes; if make -B test; then exit 1; fi'
    [[ $output == *Fixed.* && ! -e $HOME/outside ]]
    was_told 'Permission denied'
}

was_told() { holds ".[1].turns | map(.text) | join(\"\") | test(\"$1\")" "$REQUESTS"; }

unpack() {
    cp "$BUILT" "$HOME/agent.tar.gz"
    ./inside 1000 'mkdir "any folder"; tar -xf agent.tar.gz -C "any folder" --strip-components 1'
    echo 'PATH="/home/any folder/bin:$PATH"' >>"$HOME/.profile"
}

@test "the tarball, from any folder, fixes the demo and names what is missing" {
    built 'agent-*.tar.gz' dist
    for tree in $BARE_TREES; do
        use_tree "$tree"
        unpack
        fixes_the_demo
        was_told 'rg is missing'
    done
}

@test "the tarball's terminals and interface work with the libraries that it carries" {
    built 'agent-*.tar.gz' dist
    terminal 80 24
    for tree in $BARE_TREES; do
        use_tree "$tree"
        unpack
        run -0 ./inside 1000 'cd leap; agent-term new -n one; trap "agent-term kill one" EXIT
            agent-term send one "seq 100; printf \"wrong\r\033[K\033[1m日本語\033[m right\n\""
            agent-term wait one --timeout 30; agent-term read one --screen'
        [[ $output == *$'\n100\n日本語 right\n'* ]]
        model chat "$(says '**Bold** 日本語')"
        enter "clear; $(export -p | grep -E ' (AGENT_|TREE=)' | tr '\n' ';') ./inside 1000 'cd leap; agent'"
        sees '›'
        types hllo
        edits hello Left Left Left e
        press Enter
        sees 'Bold 日本語' ⏱
        enter /quit
        restored
    done
}

@test "the tarball has a licence for each library" {
    built 'agent-*.tar.gz' dist
    tar -xf "$BUILT" --strip-components 1
    for library in lib/agent/*; do
        package=$(awk -v name="${library##*/}" '$1 == name { print $2 }' share/licenses/INDEX)
        [[ $package && $(find "share/licenses/$package" -type f ! -name SOURCE -size +0) ]] ||
            { echo "no licence for $library" && false; }
    done
    grep -q 'GNU GENERAL PUBLIC LICENSE' share/licenses/GNU/GPL-3
}

@test "the Debian package brings all that it needs, and fixes the demo" {
    built 'agent_*.deb' deb
    local release tried=
    release=$(grep ^VERSION_CODENAME= /etc/os-release)
    for tree in $BARE_TREES; do
        grep -qx "$release" "$tree/etc/os-release" || continue
        use_tree "$tree"
        cp "$BUILT" "$HOME/agent.deb"
        ./inside 0 'apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends ./agent.deb'
        fixes_the_demo
        was_told 'leap.c.*is_leap'
        run ./inside 1000 'cd leap; agent doctor'
        [[ $output == *'ok    programs '*' rg git curl w3m'* ]]
        tried=yes
    done
    [[ $tried ]] || skip "no tree is of this system's release"
}

@test "an install from a git URL into the home folder outlives its checkout, and fixes the demo" {
    use_tree "${BARE_TREES%% *}" # one is enough, since it compiles everything
    git clone -q --bare --no-local --depth 1 "$ROOT" "$HOME/agent.git"
    chown -R 1000:1000 "$HOME"
    ./inside 0 'sh -s build' <"$ROOT/.ci/packages"
    ./inside 1000 'git clone -q file:///home/agent.git source
        make -sC source install PREFIX=~/.local CFLAGS=-O0; rm -rf source agent.git'
    fixes_the_demo
    was_told 'leap.c.*is_leap'
}
