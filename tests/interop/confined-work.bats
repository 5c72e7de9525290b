#!/usr/bin/env bats
# Real toolchains under the default policy, with no flags.

CARGO_FOLDER=$(dirname "$(rustup which cargo 2>/dev/null || command -v cargo || echo /none)")
GO=$(command -v go || true)
UV=$(command -v uv || true)

load ../support/common

@test "cargo test passes, with a git dependency that the user fetched before" {
    PATH=$CARGO_FOLDER:$PATH
    command -v cargo || skip "cargo is not installed"
    cargo new -q --lib ../dependency
    git -C ../dependency add .; git -C ../dependency -c user.name=T -c user.email=t@example.com commit -qm a
    cargo init -q --lib --name project
    echo "dependency = { git = \"file://$SCRATCH/dependency\" }" >>Cargo.toml
    echo '#[test] fn uses_it() { assert_eq!(dependency::add(1, 2), 3); }' >src/lib.rs
    cargo fetch -q; rm -rf ../dependency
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

@test "npm installs offline what the user fetched before, and leaves that cache as it was" {
    command -v npm || skip "npm is not installed"
    load ../confine/common
    mkdir ../package; echo 'module.exports = 3' >../package/index.js
    echo '{"name":"dependency","version":"1.0.0"}' >../package/package.json
    mkdir ../registry; tar -czf ../registry/a.tgz -C .. package
    mkfifo ../port
    background python3 -uIS -m http.server -b 127.0.0.1 -d ../registry 0 1<>../port 2>/dev/null
    read -r _ _ _ _ _ serving _ <../port
    export npm_config_registry=http://127.0.0.1:$serving npm_config_audit=false npm_config_update_notifier=false
    jq "{name, \"dist-tags\": {latest: .version}, versions: {(.version): (.dist.tarball = \"$npm_config_registry/a.tgz\")}}" \
        ../package/package.json >../registry/dependency
    echo '{"name":"project","version":"1.0.0"}' >package.json
    npm install dependency; rm -r node_modules ../registry/*
    before=$(find ~/.npm -printf '%p %C@\n')
    run -0 agent-tool bash command='npm ci --offline && node -p "require(\"dependency\")" && npm pack'
    [[ $output == *$'\n3\n'* && $output != *sandbox* ]]
    rm -r node_modules package-lock.json ~/.cache/agent
    confined npm install --offline
    [[ -e node_modules/dependency/index.js && $(find ~/.npm -printf '%p %C@\n') == "$before" ]]
}

@test "go vet and go test pass, with a server and a module that the user fetched before" {
    [[ -n $GO ]] || skip "go is not installed"
    local source=example.test/dependency@v1.0.0 served=$SCRATCH/modules/example.test/dependency/@v
    mkdir -p "../$source" "$served"
    echo 'module example.test/dependency' | tee "../$source/go.mod" >"$served/v1.0.0.mod"
    echo 'package dependency; const Any = "127.0.0.1:0"' >"../$source/a.go"
    echo '{"Version":"v1.0.0"}' >"$served/v1.0.0.info"
    (cd ..; python3 -c 'import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as z: [*map(z.write, sys.argv[2:])]' "$served/v1.0.0.zip" "$source"/*)
    printf 'module project\ngo 1.18\n' >go.mod
    cat >a_test.go <<'GO'
package project
import ("example.test/dependency"; "net"; "testing")
func TestDial(t *testing.T) {
    server, _ := net.Listen("tcp", dependency.Any)
    if _, err := net.Dial("tcp", server.Addr().String()); err != nil { t.Fatal(err) }
}
GO
    GOPROXY=file://$SCRATCH/modules GOSUMDB=off "$GO" get -modcacherw "$source"
    rm -r ../modules
    run -0 agent-tool bash timeout=280 command="'$GO' vet && '$GO' test"
    [[ $output != *sandbox* ]]
}

@test "uv runs unittest, with a wheel that the user installed before" {
    [[ -n $UV ]] || skip "uv is not installed"
    python3 - <<'PYTHON'
import zipfile
with zipfile.ZipFile("../dependency-1-py3-none-any.whl", "w") as wheel:
    wheel.writestr("dependency.py", "ANSWER = 3")
    wheel.writestr("dependency-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: dependency\nVersion: 1\n")
    wheel.writestr("dependency-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr("dependency-1.dist-info/RECORD", "")
PYTHON
    printf '[project]\nname = "project"\nversion = "0"\nrequires-python = ">=3.8"\n' >pyproject.toml
    "$UV" add -q --offline ../dependency-1-py3-none-any.whl
    printf '%s\n' 'import dependency, unittest' 'class Test(unittest.TestCase):' \
        '    def test_it(self): self.assertEqual(dependency.ANSWER, 3)' >test_it.py
    run -0 agent-tool bash command="'$UV' run python -m unittest"
    [[ $output == *"Ran 1 test"*OK* && $output != *sandbox* ]]
}

@test "this project builds" {
    cp -r "$ROOT"/{Makefile,lib,cmd,man,tests} .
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
