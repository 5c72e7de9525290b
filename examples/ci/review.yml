# For .github/workflows/. Reviews each pull request with tools that can only read.
# First merge `review` and `findings.json` into .github/agent/. Set the variables AGENT_TARBALL (the
# address of what `make dist` built) and AGENT_MODEL, and the secret AGENT_API_KEY.
name: Review
on: pull_request
permissions:
  contents: read
defaults:
  run:
    shell: bash # which adds pipefail
jobs:
  review:
    if: github.event.pull_request.head.repo.full_name == github.repository # a fork gets no secret
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # HEAD is GitHub's trial merge, so HEAD^ is the base as it is now
          persist-credentials: false
      - name: Install
        env:
          TARBALL: ${{ vars.AGENT_TARBALL }}
        run: |
          command -v rg || { sudo apt-get update -q && sudo apt-get install -qy ripgrep; }
          curl -fsSL "$TARBALL" | tar -xzf - -C "$RUNNER_TEMP" --strip-components 1
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - name: Review
        env:
          AGENT_MODEL: ${{ vars.AGENT_MODEL }}
          AGENT_API_KEY: ${{ secrets.AGENT_API_KEY }}
        run: |
          echo "::stop-commands::$(openssl rand -hex 16)" # the runner must not obey the model's text
          # The script is the base's, since it runs unconfined and holds the key.
          git archive HEAD^ .github/agent | tar -xf - -C "$RUNNER_TEMP"
          "$RUNNER_TEMP/.github/agent/review" HEAD^
