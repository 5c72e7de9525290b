# For .github/workflows/. Reviews each pull request with tools that can only read.
# Put `review` and `findings.json` in .github/agent/. Set the variables AGENT_TARBALL (the address
# of what `make dist` built) and AGENT_MODEL, and the secret AGENT_API_KEY.
name: Review
on: pull_request
permissions:
  contents: read
jobs:
  review:
    if: github.event.pull_request.head.repo.full_name == github.repository # a fork gets no secret
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install
        env:
          TARBALL: ${{ vars.AGENT_TARBALL }}
        run: |
          command -v rg || sudo apt-get install -qy ripgrep
          curl -fsSL "$TARBALL" | tar -xzf - -C "$RUNNER_TEMP" --strip-components 1
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - name: Review
        env: # Text from the pull request reaches the shell only as data.
          BASE: ${{ github.event.pull_request.base.sha }}
          AGENT_MODEL: ${{ vars.AGENT_MODEL }}
          AGENT_API_KEY: ${{ secrets.AGENT_API_KEY }}
        run: |
          # The script is the base's, since it runs unconfined and holds the key.
          git archive "$BASE" .github/agent | tar -xf - -C "$RUNNER_TEMP"
          "$RUNNER_TEMP/.github/agent/review" "$BASE"
