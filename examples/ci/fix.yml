# For .github/workflows/. Tries to fix a failing build, and attaches the patch and the receipt.
# It pushes nothing. Set the variables and the secret that review.yml names, and your own CHECK.
name: Fix
on: workflow_dispatch
permissions:
  contents: read
defaults:
  run:
    shell: bash # which adds pipefail
jobs:
  fix:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install
        env:
          TARBALL: ${{ vars.AGENT_TARBALL }}
        run: |
          command -v rg || { sudo apt-get update -q && sudo apt-get install -qy ripgrep; }
          curl -fsSL "$TARBALL" | tar -xzf - -C "$RUNNER_TEMP" --strip-components 1
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - name: Fix
        env:
          CHECK: make test
          AGENT_MODEL: ${{ vars.AGENT_MODEL }}
          AGENT_API_KEY: ${{ secrets.AGENT_API_KEY }}
        run: |
          echo "::stop-commands::$(openssl rand -hex 16)" # the runner must not obey the model's text
          agent -p -n -N --until "$CHECK" --max-turns 60 "Make '$CHECK' pass, and weaken no test."
      - name: Report
        if: always()
        run: |
          mkdir "$RUNNER_TEMP/fix"
          agent receipt | tee "$RUNNER_TEMP/fix/receipt.md" >>"$GITHUB_STEP_SUMMARY"
          agent-tool run -- sh -c 'git add -A && git diff --cached --binary' >"$RUNNER_TEMP/fix/fix.patch"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: fix
          path: ${{ runner.temp }}/fix
