#!/usr/bin/env bash
# For tests of a page: `load ../support/browser.bash`, and call browser_finish in clean_up().

browser_start() {
    local folder=$SCRATCH/browser started
    command -v "${BROWSER_BIN:-chromium}" >/dev/null || skip "${BROWSER_BIN:-chromium} is not installed"
    mkdir "$folder"; mkfifo "$folder/steps" "$folder/answers"
    python3 -IS "$ROOT/tests/support/browser" "$folder" <"$folder/steps" >"$folder/answers" 3>&- &
    BROWSER=$!
    exec {BROWSER_STEPS}>"$folder/steps" {BROWSER_ANSWERS}<"$folder/answers"
    if read -r -u "$BROWSER_ANSWERS" started && [[ $started == started ]]; then return; fi
    unset BROWSER_STEPS
    if grep -q 'No usable sandbox' "$folder/log"; then skip "this system refuses Chromium its sandbox"; fi
    cat "$folder/log"
    return 1
}

browser_stop() {
    [[ -z ${BROWSER_STEPS-} ]] || { echo quit >&"$BROWSER_STEPS" && wait "$BROWSER"; }
}

# Stops it, and fails if a page's script has thrown.
browser_finish() {
    [[ -n ${BROWSER_STEPS-} ]] || return 0
    local errors; errors=$(page errors)
    browser_stop
    echo "$errors" && [[ $errors == "[]" ]]
}

# With $PICTURES set to a folder, screenshots are left there.
picture() { [[ -z ${PICTURES-} ]] || page shot "$PICTURES/${BROWSER_BIN:-chromium}-$1.png"; }

# reads SELECTOR TEXT: waits until the element shows that text.
reads() { page until "document.querySelector('$1').innerText.includes('$2')" >/dev/null; }

# page STEP ARGUMENT...: takes one of the steps listed in tests/support/browser, and prints its value.
page() {
    local step=$* answer
    echo "${step//$'\n'/ }" >&"$BROWSER_STEPS"
    IFS= read -r -u "$BROWSER_ANSWERS" answer
    [[ $answer == "ok "* ]] || { echo "page $step: $answer" >&2 && return 1; }
    [[ $answer == "ok " ]] || printf '%b\n' "${answer#ok }"
}
