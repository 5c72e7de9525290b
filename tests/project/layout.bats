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

@test "no program's folders include one another in a circle" {
    for program in "$ROOT"/cmd/*; do
        cd "$program"
        # The top level is one folder, but for main.c, which may include them all.
        grep -rP '^#include "' --include='*.[ch]' --exclude=main.c | sed 's/:#include "/ /; s/".*//' |
            while read -r file header; do
                if [[ -e $header ]]; then echo "./${file%%/*}/ ./${header%%/*}/"; fi
            done | sed -E 's|\./[a-z_]*\.[ch]/|.|g' | sort -u >"$WORK/edges"
        [[ -s $WORK/edges ]]
        tsort "$WORK/edges" >/dev/null
    done
}

@test "Linux's own calls stand in two folders, and waiting on descriptors in one file" {
    cd "$ROOT"
    local headers='linux/|asm/|malloc|sched|sys/(epoll|inotify|[a-z]*fd|prctl|ptrace|syscall|xattr|vfs|statfs)'
    local names='syscall\(|"/proc/|O_PATH|O_TMPFILE|F_[GS]ETPIPE|F_OFD|SO_PEERCRED|statx|memfd|copy_file_range'
    run -1 grep -rnE --include='*.[ch]' "#include <($headers)|$names" --exclude-dir=os --exclude-dir=confine lib
    run -1 grep -rnE --include='*.[ch]' "#include <($headers)|$names" cmd
    run -0 grep -rlE --include='*.c' '[(= ](p?poll|select)\([a-z&]' cmd lib
    [[ $output == lib/io/waits.c ]]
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
    grep -qx cli_main ours; grep -qx curl_easy_init theirs
    run -0 comm -12 ours theirs
    [[ -z $output ]]
}

# shellcheck disable=SC2016 # the backquotes are Markdown's
@test "ARCHITECTURE.md names every program and folder of lib/, and no file that is gone" {
    cd "$ROOT"
    for program in cmd/*; do grep -qw "${program#*/}" ARCHITECTURE.md || echo "$program"; done >"$WORK/faults"
    for folder in lib/*; do grep -qF "\`${folder#*/}\`" ARCHITECTURE.md || echo "$folder"; done >>"$WORK/faults"
    find cmd lib man tests -type d -printf '/%p/\n' -o -printf '/%p\n' >"$WORK/paths"
    grep -oP '`\K[a-z_/-]+(/|\.[ch])(?=`)' ARCHITECTURE.md | grep -vx bin/ >"$WORK/named"
    while read -r path; do grep -qF "/$path" "$WORK/paths" || echo "$path"; done <"$WORK/named" >>"$WORK/faults"
    run -0 cat "$WORK/faults"
    [[ -z $output ]]
}
