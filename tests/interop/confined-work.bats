#!/usr/bin/env bats
# Real toolchains under the default policy, with no flags.

CARGO_FOLDER=$(dirname "$(rustup which cargo 2>/dev/null || command -v cargo || echo /none)")
GO=$(command -v go || true)

load ../support/common

@test "cargo test passes, with a git dependency that the user fetched before" {
    PATH=$CARGO_FOLDER:$PATH
    command -v cargo || skip "cargo is not installed"
    cargo new -q --lib ../dependency
    git -C ../dependency add . && git -C ../dependency -c user.name=T -c user.email=t@example.com commit -qm a
    cargo init -q --lib --name project
    echo "dependency = { git = \"file://$SCRATCH/dependency\" }" >>Cargo.toml
    echo '#[test] fn uses_it() { assert_eq!(dependency::add(1, 2), 3); }' >src/lib.rs
    cargo fetch -q && rm -rf ../dependency
    run -0 agent-tool bash command='cargo test'
    [[ $output == *"1 passed"* && $output != *sandbox* ]]
}

@test "npm test passes, with a server on every address and a child process" {
    command -v npm || skip "npm is not installed"
    echo '{"name":"project","scripts":{"test":"node test.js"}}' >package.json
    cat >test.js <<'JS'
const server = require("http").createServer((_, reply) => reply.end("served")).listen(0, async () => {
  const reply = await fetch(`http://localhost:${server.address().port}/`);
  console.log(await reply.text(), `${require("child_process").execSync("echo child")}`);
  process.exit();
});
JS
    run -0 agent-tool bash command='npm test'
    [[ $output == *"served child"* && $output != *sandbox* ]]
}

@test "go test passes, with a server" {
    [[ -n $GO ]] || skip "go is not installed"
    printf 'module project\ngo 1.18\n' >go.mod
    cat >a_test.go <<'GO'
package project
import ("net"; "testing")
func TestDial(t *testing.T) {
    server, _ := net.Listen("tcp", "127.0.0.1:0")
    if _, err := net.Dial("tcp", server.Addr().String()); err != nil { t.Fatal(err) }
}
GO
    run -0 agent-tool bash command="'$GO' test"
}

@test "this project builds" {
    cp -r "$ROOT"/{Makefile,lib,cmd,man} .
    run -0 agent-tool run make CFLAGS=-O0
    [[ $output != *sandbox]* ]]
    build/bin/agent-tool run true
}

@test "git's ssh goes through the proxy, to a granted port only" {
    command -v ssh || skip "ssh is not installed"
    load ../confine/common
    outside_server
    url=ssh://localhost:$PORT/repository
    run ! agent-tool run --allow-ssh git ls-remote "$url"
    [[ $output == *"Refused by the sandbox"*"--allow-host localhost:$PORT"* ]]
    # The server speaks no SSH, but ssh gets as far as finding that out.
    run ! agent-tool run --allow-ssh --allow-host "localhost:$PORT" git ls-remote "$url"
    [[ $output == *kex_exchange_identification* && $output != *sandbox* ]]
}
