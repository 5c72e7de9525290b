#!/usr/bin/env bats
# CPython's own tests, confined and bare.
# shellcheck disable=SC2016 # the commands are for later
load ../support/common
load ../agent-tool/checkpoints
load suites

cpython() {
    python3 -c "import test.$1" || skip "needs CPython's tests, as in libpython3-testsuite"
    cat >outcomes.py <<'END'
import os, sys, unittest
class Result(unittest.TestResult):
    def stopTest(self, test):
        kinds = {"failed": self.failures + self.errors, "skipped": self.skipped}
        print(test.id(), *[kind for kind, all in kinds.items() if any(t.id().startswith(test.id()) for t, _ in all)],
              file=report, flush=True)
report = os.fdopen(os.dup(1), "w")
for fd in 1, 2:
    os.dup2(os.open("/dev/null", os.O_WRONLY), fd)
unittest.defaultTestLoader.loadTestsFromName(sys.argv[1]).run(Result())
END
    same_results "python3 outcomes.py test.$1"
}

@test "CPython's tests of os" { cpython test_os; }
@test "CPython's tests of shutil" { cpython test_shutil; }
@test "CPython's tests of signal" { cpython test_signal; }
@test "CPython's tests of subprocess" { cpython test_subprocess; }
@test "CPython's tests of EINTR" { cpython _test_eintr; }
