agent-cookbook(7)

# NAME

agent-cookbook - short pipelines, CI jobs, and work on other machines

# PIPELINES

Each of these assumes that a model is set, as by *agent init*.

Write a commit message, with no tools and no session:

```
git diff --cached | agent-stream --text 'Write a commit message for this diff.' | git commit -F -
```

Fix what the build complains of, within a budget:

```
make 2>&1 | agent -p --max-turns 20 'Fix these errors.'
```

Ask about the code with tools that can only read, and then ask more:

```
agent -p --profile explore 'Where is the config parsed?'
agent -p -c --profile explore 'And where is it checked?'
```

Rewrite a file as a filter does. In vim, the same command follows *:%!*.

```
agent-stream --text 'Sort these lines. Print nothing else.' <list.txt >sorted.txt
```

Get an answer that a script can rely on:

```
echo '{"type":"array","items":{"type":"string"}}' >names.json
agent -p --schema names.json 'List the public functions.' | jq -r '.[]'
```

Watch the commands that a run asks for, as it asks:

```
agent -p --output ndjson 'Run the tests.' | jq --unbuffered -r 'select(.type == "tool_call").input.command // empty'
```

See what a reply used:

```
agent-stream 'Say hi.' | jq -c 'select(.type == "assistant").usage'
```

List the files that the last session wrote or edited:

```
agent-session show | jq -r '.content | arrays[] | select(.name == "write" or .name == "edit").input.path' | sort -u
```

Put one question to the last session's context, and store nothing:

```
{ agent-tool list; agent-session context; echo '{"type":"user","text":"What is left to do?"}'; } | agent-stream --text
```

Run the last session's calls again, confined, with no model:

```
agent -p --no-session --replay "$(agent-session path)" again
```

Find a session, and publish the last one:

```
agent-session search tests
agent-session export --format html >session.html
```

Confine any command, such as a build that you have not read:

```
agent-tool run -- make test
```

*agent-protocol*(7) has a whole agent in three lines of shell.

# A REVIEW IN CI

_examples/ci/review_ in the source pipes a branch's diff to a run that can only read,
asks for findings that fit a schema, prints them, and fails if there is one. It passes
*-N* and *-C*, so that the change under review cannot supply hooks or instructions. Give
the job *AGENT_MODEL* and the vendor's key variable, which no tool can see.

Beside it are two workflows for GitHub Actions. _review.yml_ runs that script on each pull request.
_fix.yml_ works on a failing build with *--until*, and attaches the patch and the receipt. They
pass actionlint, and a test runs their steps; they have not run on GitHub.

# TOOLS ON ANOTHER MACHINE

Replace the tool stage in _config.yaml_. The key, the hooks and the session stay here;
the tools run there, confined by that kernel under your settings.

```
stages:
  tool: [ssh, -oBatchMode=yes, build1, agent-tool, --workspace, src/app]
```

The same release must be on the far side's *PATH*. Without *--workspace*, the workspace
has the same path on both machines. The system prompt, _AGENTS.md_ and skills are those
of the far side. If the link dies, or stays silent for twice *stage_timeout*, the call
under way gets one error result, and the next call makes a new link.

# MANY TASKS ON MANY MACHINES

_examples/fan-out/fan-out_ gives the lines of a file to GNU *parallel*(1), which spreads
them over hosts (*--sshlogin*), keeps a log (*--joblog*), and on a second run repeats only
what failed (*--resume-failed*). Each task runs *agent -p* in a git worktree of its own and
is committed to its own branch; *jq*(1) gathers the outcomes into one array.

```
examples/fan-out/fan-out tasks.txt src/app --sshlogin 4/build1,4/build2 >outcomes.json
```

Each host needs *agent* with a model set, *jq*, and a clone at that path. Without
*--sshlogin* the tasks run here. Every task is in the array; one that never reached *agent*
has a null _status_. Between runs, tasks may be added at the end of the file.

# MANY AGENTS

Start two in the background, see which of them wait for you, and wait for both:

```
agent --detach --name docs 'Update the manual.'
agent --detach --name lint 'Fix the warnings.'
agent ps --json | jq -r 'select(.state == "waiting") | .name + ": " + .question.title'
agent wait docs lint
```

Let one go on, and end another:

```
agent answer docs allow
agent stop lint
```

Work apart from your own edits, read the change, and take it:

```
agent -w parser -p 'Rewrite the parser.'
agent apply --diff parser
agent apply parser
```

Pay for a dear model only if the cheaper ones fail:

```
agent try --escalate --models cheap,middling,dear --check 'make test' 'Fix the failing test.'
```

Find the prompt that broke the tests:

```
agent bisect -- make test
```

Spread attempts over other machines, or a list of tasks with GNU *parallel*(1). The keys stay here,
the hosts need no clone, and each task's change is left for *agent apply*:

```
agent try -n 4 --host build1 --host build2 --check 'make test' 'Fix the failing test.'
examples/fan-out/spread ../tasks.txt build1,build1,build2 --check 'make test' >../outcomes.json
```

Describe a pull request, and find the flags that the same work needs in CI:

```
agent receipt >receipt.md
agent receipt --policy
```

# SEE ALSO

*agent*(1), *agent-stream*(1), *agent-tool*(1), *agent-session*(1), *agent-protocol*(7)
