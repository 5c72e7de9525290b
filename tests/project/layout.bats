#!/usr/bin/env bats
load ../support/common

@test "the folders of lib/ include one another without a cycle, and never a program" {
    cd "$ROOT/lib"
    grep -rP '^#include "' . | sed -n 's|^\./\([a-z]*\)/.*#include "\([^/"]*\)/.*|\1 \2|p' | sort -u >"$WORK/edges"
    [[ -s $WORK/edges ]]
    tsort "$WORK/edges" >"$WORK/folders"
    while read -r folder; do [[ -d $folder ]]; done <"$WORK/folders"
    run ! grep -rn '^#include "\.\./' . ../cmd
}

@test "only the programs that speak HTTP load an HTTP library" {
    for name in agent agent-loop agent-tool agent-session agent-hook agent-web; do
        run -0 readelf -d "$BIN/$name"
        [[ $output == *libc.so* && $output != *libcurl* && $output != *libwebsockets* ]]
    done
}
