#!/usr/bin/env bats
# Go's own tests, confined and bare.
# shellcheck disable=SC2016 # the commands are for later
load ../support/common
load ../agent-tool/checkpoints
load suites

golang() {
    PATH=$PATH:/usr/local/go/bin
    [[ -e $(go env GOROOT)/src/os/os_test.go ]] || skip "needs Go with its sources"
    go test -c -o suite "$1"
    cp -r "$(go env GOROOT)/src/$1" source
    same_results 'cd source; ../suite -test.short -test.v | sed -En "s/^ *--- ([A-Z]+): ([^ ]+).*/\2 \1/p"'
}

@test "Go's tests of os" { golang os; }
@test "Go's tests of os/exec" { golang os/exec; }
