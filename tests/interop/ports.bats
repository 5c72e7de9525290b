#!/usr/bin/env bats
# The source on another C library and another processor.
load ../support/common

@test "every source compiles against musl" {
    command -v musl-gcc >/dev/null || skip "musl-gcc is missing; it is in musl-tools"
    # The kernel's and our libraries' headers, without glibc's beside them.
    mkdir include
    local arch name
    arch=/usr/include/$(gcc -dumpmachine)
    for name in /usr/include/{linux,asm-generic,wslay} "$arch"/{asm,curl} \
        /usr/include/{jq,jv,yaml,seccomp,md4c,vterm,termkey,utf8proc,sha,microhttpd}*.h; do
        ln -s "$name" include
    done
    # The filter's generator is linked and run, so it is built as usual.
    make -C "$ROOT" BUILD="$WORK/build" "$WORK/build/obj/lib/confine/kernel/filter.inc"
    CI=true make -C "$ROOT" --keep-going BUILD="$WORK/build" CC=musl-gcc CFLAGS=-O0 \
        CPPFLAGS="-isystem $WORK/include -U_FORTIFY_SOURCE" objects
}

@test "a cross-build for aarch64 gives programs that run" {
    local cc=aarch64-linux-gnu-gcc
    [[ $($cc -print-file-name=libjq.so) == /* ]] || skip "it needs $cc, and our libraries for arm64"
    local emulator
    emulator=$(command -v qemu-aarch64-static qemu-aarch64 | head -1)
    [[ $emulator ]] || skip "qemu-aarch64 is missing; it is in qemu-user"
    CI=true make -C "$ROOT" BUILD="$WORK/build" CC=$cc CFLAGS=-O0 EMULATOR="$emulator" programs
    "$emulator" build/bin/agent-session new one
    echo '{"type":"user","text":"hello"}' | "$emulator" build/bin/agent-session append one
    run -0 "$emulator" build/bin/agent-session context one
    holds 'any(.text == "hello")'
}
