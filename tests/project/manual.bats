#!/usr/bin/env bats
load ../support/common

commands_in() { sed -n '/^commands:/,/^$/s/^  \([a-z][a-z_-]*\).*/\1/p'; }

# Prints the help of a program and of each of its subcommands.
all_help() {
    local help name
    help=$("$@" --help)
    echo "$help"
    for name in $(commands_in <<<"$help"); do all_help "$@" "$name"; done
}

# The manual's text, without scdoc's marks.
text_of() { cat "$@" | sed 's/[\\*]//g'; }

@test "every program has a manual page that names each of its commands" {
    for program in "$BIN"/*; do
        page=$(text_of "$ROOT/man/${program##*/}.1.scd")
        for name in $("$program" --help | commands_in); do
            grep -qw -- "$name" <<<"$page" || echo "${program##*/} $name" >>missing
        done
    done
    run ! cat missing
}

@test "every flag and every setting is in the manual" {
    text_of "$ROOT"/man/*.scd >manual
    {
        for program in "$BIN"/*; do all_help "$program"; done |
            sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p'
        cat "$ROOT"/lib/config/keys/*.c | tr -d '\n' | grep -oP '\{ *"\K[a-z_]+(?=", *KEY_)'
    } | sort -u >names
    [[ $(wc -l <names) -gt 30 ]]
    while read -r name; do grep -qw -- "$name" manual || echo "$name" >>missing; done <names
    run ! cat missing
}

@test "every page that the manual refers to exists" {
    for page in $(text_of "$ROOT"/man/*.scd "$ROOT"/*.md | grep -oP 'agent(-[a-z]+)?\(\d\)' | sort -u | tr '(' . | tr -d ')'); do
        [[ -f $ROOT/man/$page.scd ]] || echo "$page" >>missing
    done
    run ! cat missing
}
