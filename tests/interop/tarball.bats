#!/usr/bin/env bats
# The tarball of `make dist`, in the trees that BARE_TREES names. Each needs make, gcc and
# ca-certificates, as from: debootstrap --variant=minbase --include=make,gcc,libc6-dev,ca-certificates
# shellcheck disable=SC2016 # the scripts in quotes are for the shell inside
load ../support/common
load ../agent-stream/helpers

# inside TREE COMMAND: as an ordinary user whose home is ours, with our certificate as the system's.
inside() {
    unshare --mount sh -ec 'mount -t proc proc "$1/proc"; mount --rbind /dev "$1/dev"
        mount --bind "$HOME" "$1/home"; mount --bind ca.pem "$1/etc/ssl/certs/ca-certificates.crt"
        exec chroot --userspec=1000:1000 "$1" env HOME=/home PATH=/usr/bin bash -ec "$2"' - "$@"
}

@test "unpacked by an ordinary user, it fixes the demo's test over HTTPS, confined, and names what is missing" {
    local tarballs=("$ROOT"/build/agent-*.tar.gz)
    [[ -e ${tarballs[0]} ]] || skip "run 'make dist' first"
    [[ ${BARE_TREES-} && $EUID == 0 ]] || skip "it needs root, and BARE_TREES"
    for tree in $BARE_TREES; do
        model anthropic "$(calls bash '{"command":"touch ../outside; make test"}' grep '{"pattern":"is_leap"}')" \
            "$(calls edit '{"path":"leap.c","old_text":"year % 100 != 0;","new_text":"(year % 100 || !(year % 400));"}')" \
            "$(says Fixed.)"
        rm -f port
        proxy model.example.test
        find "$HOME" -mindepth 1 -delete
        cp "${tarballs[0]}" "$HOME/agent.tar.gz"
        cp -R "$ROOT/examples/demo/project" "$HOME/leap"
        chown -R 1000:1000 "$HOME"
        AGENT_BASE_URL=https://model.example.test/v1 run -0 inside "$tree" 'cd; mkdir "any folder"
            tar -xf agent.tar.gz -C "any folder" --strip-components 1; PATH="/home/any folder/bin:$PATH"
            cd leap; agent -p -n "make the tests pass"; cp -R . ../fixed; make -BC ../fixed test
            agent undo --yes; if make -B test; then exit 1; fi'
        [[ $output == *Fixed.* && ! -e $HOME/outside ]]
        holds '.[1].turns | map(.text) | join("") | test("Permission denied") and test("rg is missing")' "$REQUESTS"
    done
}
