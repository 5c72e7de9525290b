#!/usr/bin/env bats
# shellcheck disable=SC2016 # the confined shell expands these
load ../support/common
load common

clean_up() { [[ -z ${IN_TMP-} ]] || rm -rf "$IN_TMP"; }

@test "a refused path is named with the grant that would allow it, and the grant works" {
    mkdir "$HOME/my out"
    run -1 agent-tool bash command='touch ~/my\ out/a'
    [[ $output == *"refused to write $HOME/my out/a; --allow-write $HOME/my out would allow it"* ]]
    run -3 agent-tool write path="$HOME/my out/a" content=x
    [[ $output == *"--allow-write $HOME/my out "* ]]
    confined --allow-write "$HOME/my out" --allow-write "$HOME/new" touch "$HOME/my out/a" ~/new/b
    run -0 agent-tool bash command="echo '$WORK/a: Permission denied'"
    [[ $output != *sandbox* ]]
}

@test "read-only keeps the workspace as it is, and still gives a place for temporary files" {
    run -1 agent-tool --sandbox read-only bash command='rm "$(mktemp)" && touch file'
    [[ $output == *"--allow-write $WORK would"* && ! -e file ]]
}

@test "our keys, config and state stay closed under a writable folder, wherever links lead" {
    mkdir -p ~/code ~/dotfiles "$STATE"; echo decoy >~/code/key; echo decoy >"$STATE/trust"
    echo 'api_key_file: ../../code/key' >~/dotfiles/config.yaml; touch ~/dotfiles/other
    ln -s ~/dotfiles/config.yaml "$CONFIG/config.yaml"
    for command in 'cat ~/code/key' 'cat ~/dotfiles/config.yaml' 'echo >>~/dotfiles/config.yaml' \
        "cat $STATE/trust" "touch $STATE/grants" 'mv ~/.config ~/moved' "touch $CONFIG/AGENTS.md"; do
        run ! confined --allow-write ~ --allow-write "$STATE" sh -c "$command"
        [[ $output == *"Permission denied"* ]]
    done
    confined --allow-write ~ sh -c 'echo x >~/dotfiles/other'
}

@test "a workspace that holds the home folder starts read-only" {
    cd ~; mkdir project
    run -1 confined touch project/file
    confined --allow-write project touch project/file
}

@test "with the home folder under /tmp, tools get a TMPDIR of their own" {
    IN_TMP=$(mktemp -d /tmp/agent-test.XXXXXX)
    export HOME=$IN_TMP
    echo decoy >~/.netrc
    run -0 confined mktemp
    [[ $output == "$HOME/.cache/agent/tools/tmp/"* ]]
    run -1 confined cat ~/.netrc
    run -1 confined touch ~/.profile
}

@test "caches are the agent's own, and the user's stay readable" {
    mkdir -p ~/.cache/pip; echo wheel >~/.cache/pip/a
    run -1 confined sh -c 'mkdir -p "$XDG_CACHE_HOME/go-build" "$npm_config_cache" &&
        cat ~/.cache/pip/a && touch ~/.cache/pip/a'
    [[ $output == wheel* && -d ~/.cache/agent/tools/xdg/go-build ]]
}

@test "gcc, links across folders, a process pool and asyncio in a thread all work, and leave no trace" {
    echo 'int main(void) { return 0; }' >a.c
    cat >test_it.py <<'PYTHON'
import asyncio, multiprocessing, unittest

class Test(unittest.TestCase):
    def test_pool(self):
        with multiprocessing.Pool(2) as pool:
            self.assertEqual(pool.map(abs, [-1, -2]), [1, 2])

    def test_wake_from_thread(self):
        async def main():
            await asyncio.to_thread(asyncio.run, asyncio.sleep(0.2))
        asyncio.run(main())
PYTHON
    printf '%s\n\t@%s\n' test: 'ls -A; gcc a.c && ./a.out && mkdir sub && ln a.c sub/b' \
        '' 'cp -a sub copy && tar c sub | tar x -C copy && python3 -B -m unittest' >makefile
    run -0 agent-tool run -- make test
    [[ $output == $'a.c\nmakefile\ntest_it.py\n..'*OK && $output != *sandbox* ]]
}

@test "a key that the user saves during a session cannot be read, under a later grant either" {
    mkdir -p ~/.cache/agent/tools ~/.cargo ~/out; touch -d yesterday ~ ~/.cargo; stage
    call true; hear tool_result
    echo decoy >~/.cargo/credentials.toml
    call 'cat ~/.cargo/credentials.toml'; hear tool_result
    [[ $output != *decoy* && $output == *"(keys); no grant allows it"* ]]
    mkdir ~/.aws ~/.config/gh; echo decoy | tee ~/.netrc ~/.aws/credentials ~/.config/gh/hosts.yml
    call 'cat ~/.netrc ~/.aws/* ~/.config/gh/*'; hear tool_result
    [[ $output != *decoy* ]]
    echo decoy >~/.npmrc
    call 'cat ~/.npmrc' 'allow_write:"~/out"'; hear question; answer allow; hear tool_result
    [[ $output != *decoy* ]]
}

@test "a file that the user saves in the home folder during a session can be read" {
    mkdir -p ~/.cache/agent/tools; touch -d yesterday ~; stage
    call 'sleep 60 & echo $! >job'; hear tool_result
    git config --global user.name Later
    call 'git config user.name && kill "$(<job)"'; hear tool_result
    holds '.[0] | (.content | startswith("Later\n")) and (.is_error | not)'
}

@test "the grant that is named for a file beside the keys is one that works" {
    run -1 agent-tool bash command='echo x >~/notes'
    [[ $output == *"--allow-write $SCRATCH/home/notes would allow it, as a new folder; for a file, the user must"* ]]
    run -1 agent-tool bash command='mkdir ~/.wrap-32428-45b0'
    [[ $output == *'so run it with HOME='* && $output != *--allow-write* ]]
    : >~/notes
    run -1 agent-tool bash command='echo x >~/notes'
    [[ $output == *"--allow-write $SCRATCH/home/notes would allow it" ]]
    agent-tool --allow-write ~/notes bash command='echo x >~/notes'
    [[ $(<~/notes) == x ]]
}
