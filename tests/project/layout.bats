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
    for name in agent agent-loop agent-tool agent-session agent-hook; do
        run -0 ldd "$BIN/$name"
        [[ $output == *libc.so* && $output != *libcurl* && $output != *libmicrohttpd* ]]
    done
    run -0 ldd "$BIN/agent-web" "$BIN/agent-term"
    [[ $output == *libmicrohttpd* && $output != *libcurl* ]]
}

@test "no name that the programs share can take the place of another library's" {
    names() { nm -D --without-symbol-versions "$@" | awk 'NF > 1 && $NF !~ /^_/ { print $NF }' | sort -u; }
    names --defined-only "$BIN/../lib/agent/libagent.so" >ours
    mapfile -t libraries < <(ldd "$BIN"/* | awk '$2 == "=>" && !/libagent/ { print $3 }' | sort -u)
    names "${libraries[@]}" >theirs
    grep -qx cli_main ours && grep -qx curl_easy_init theirs
    run -0 comm -12 ours theirs
    [[ -z $output ]]
}
