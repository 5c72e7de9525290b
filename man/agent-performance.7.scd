agent-performance(7)

# NAME

agent-performance - the model's bill, what the programs cost, and how that was measured

# THE BILL

Over five real conversations, the model's bill is 0.41 of that of Pi 1.11, the cheapest of the
three other agents that were measured. The saving comes from clearing (*agent-loop*(1)), so it grows
with a session's length, and under about 50 turns there is none. In US cents:

[[ *Recording*
:] *Turns*
:] *Added*
:] *agent*
:] *Pi*
:] *Ratio*
|  Pi, long
:  454
:  29
:  446
:  1,416
:  0.31
|  Python
:  102
:  6
:  111
:  164
:  0.67
|  Web
:  86
:  1
:  97
:  114
:  0.85
|  Audio
:  33
:  0
:  45
:  45
:  1.00
|  Short
:  28
:  0
:  26
:  27
:  0.96
|  *Those five*
:  703
:  36
:  724
:  1,766
:  0.41
|  Pi, longest
:  483
:  27
:  983
:  1,962
:  0.50
|  Five shorter ones
:  191
:  5
:  216
:  258
:  0.83

_Added_ counts the turns spent on looking again, on summaries and on nudges: 5.1% over the
first five. The last request of each recording holds every prompt word for word; Pi's has
lost 37 in the longest. The policy's constants were chosen on the first five and on the
longest. The last row, of five more recordings of 3 to 87 turns, played no part in that. The
worst of those is 1.09, in 11 turns, where three interrupted replies each drew a nudge.
Audio costs 46 in some runs: a folder's instructions are sent again if they are edited in parallel
with another of its files.

The goal of at most half of Pi's bill on recordings that played no part in the tuning has not
been shown to be met. The only such recordings here are the shorter ones, at 0.83; with the longest
they come to 0.54. In the longest, single results of about 13,000 tokens stay for the 10 turns that
are never cleared, and clearing sooner or keeping more files changed its bill by about 1%.

## Method

The recordings are test data of badlogic/pi-mono and daaain/claude-code-log, both under the
MIT licence. A scripted model repeats the recorded replies through each agent's own *read*,
*write*, *edit* and *bash*, over files that hold what the recording saw; a command prints its
recorded output. Each prompt is one *-p -c* run with the default settings and a window of
200,000 tokens. Where a reply edits a line, or uses a long name, that the request no longer
shows, the model first spends a turn on looking again, and a second if that did not show it. A
summary is 1,900 tokens long and keeps nothing.

Each request is priced as Claude Sonnet 4.5 would be, by Anthropic's rules for the cache, with
four bytes a token. Entries expire by the recording's clock. A bill is a count and not a time, so
it does not depend on the machine. That harness is not part of this source; *agent-session cost*
gives the same figures for your own sessions.

## What it cannot show

No real model took part in the replays, so they cannot show that one reasons as well from less. The replies have
no thinking. The agent does not live through the pauses, so neither keeping the cache warm nor
clearing while it is cold counts here; both have been tried only against a scripted server. Other
prices give other savings: the cheaper a read from the cache, the less there is to save.

As one check, a model worked through a task of 48 turns, seeing only the requests, with a
window of 45,000 tokens. It met 3 clearings and looked again 6 times. Its verdict, which is
model-labelled, was that clearing works: the digest says what was there, and one call brings it
back. It also named six confusions, such as a kept file that a cleared command had changed. Each has
been mended and has a test, but no model has worked through a task since.

# TASKS SOLVED

The goal is twice as many tasks solved as Pi with a small open model, on no more tokens for each.
*It has not been met:* with the best model that could be had, neither solved any. That was
SmolLM2-1.7B-Instruct; Qwen3-1.7B, Qwen3-0.6B and Qwen2.5-Coder-1.5B-Instruct could not be had.

[[ *Ten tasks*
:] *Solved*
:] *Turns*
:] *Tokens in*
:] *Tokens out*
|  *agent*
:  0
:  51
:  112,973
:  5,510
|  Pi 1.11
:  0
:  67
:  140,564
:  5,760

It ran once, at 8 bits and temperature 0 under llama.cpp, with a window of 8,192 tokens, 400 tokens
a reply and 10 turns a task. Its chat template leaves out tools, so both agents got one that adds
them in the form that its model card gives. It makes well-formed calls, but garbles paths, edits
text that it has not read, and repeats a failed call whatever the result says. So the run tries the
wire and the guard against cycles, and says nothing of either agent's worth.

*make eval* measures this, for the endpoint in *AGENT_BASE_URL*, *AGENT_MODEL*, *AGENT_API* and
*AGENT_API_KEY*, or the config's *base_url*, *model* and *api*. _tests/eval/tasks/_ has 20 small
tasks, written by a model, in C, Go, JavaScript, Perl, Python, Rust and shell: ten to tune on, and
ten to report, which are the default. Each starts in a new repository with an empty home folder.
A relay on loopback counts turns and tokens, cached ones included, and allows 30 turns. Landlock
keeps the agent from reading the tasks' files and this repository's history, and each check runs
afterwards, confined.

*EVAL* holds the arguments of _tests/eval/run_. *--keep* keeps the transcripts, and *--verify* sees
that each check fails before its solution and passes after it. *--command* runs another agent, as
_tests/eval/pi_ shows. Nothing else confines that agent, and it cannot mount anything.

# TURNS WASTED

The goal is that our refusals and silences waste at most 1 round trip in 20. *It has not been
met.* A large model that saw only our prompt, tools and results fixed five real bugs, each with
another agent's tool names and habits on purpose: in tomlc99 (C), sqlparse (Python), goawk (Go),
smallvec (Rust) and commander.js (JavaScript). It solved all five in 32 round trips, of which we
wasted 7. Two other sets of five bugs, on earlier builds, gave 2 in 20 and 6 in 35. The counts are
model-labelled, and a model that follows the tools' schemas should meet fewer refusals.

Three of the seven came of a *cd*, and have been mended and tested, but not played again. The other
four remain: two for the reminder of open todos, one for a path that starts with *@*, and one for a
call of a tool named *finish*.

# THE MACHINE

All other figures are from idle virtual machines of one kind, with 2 AMD EPYC cores: Debian 12,
Linux 7.3, gcc 12, run as root. Times there drift by 10 to 30%, so only figures in one row compare.

# BESIDE OTHER AGENTS

*agent -p* ran with confinement, sessions and checkpoints on, in turn with hax 0.4.0, Pi 1.11.0 and
Codex 0.177.4. Clearing was off, since the model checks that each request holds the whole history.
That model was a script on loopback that answers at once. Times are medians of 7
runs from start to exit, in milliseconds. Memory is the peak PSS of all processes, in MB,
for us and for hax. That harness is not part of this source.

[[ *Work*
:] *agent*
:] *hax*
:] *Pi*
:] *Codex*
:] *Memory*
|  One short answer
:  12.4
:  11.7
:  412
:  121
:  14.6, 12.3
|  99 shell calls
:  220
:  467
:  1,087
:  5,721
:  16.4, 12.9
|  99 reads of 20 KB
:  106
:  1,048
:  1,673
:  -
:  20.8, 22.9
|  50,000 deltas
:  24
:  78
:  840
:  680
:  17.3, 12.8
|  Resume 2 MB
:  20
:  48
:  376
:  175
:  21.2, 19.2
|  200 MB of output
:  92
:  -
:  998
:  281
:  16.6, 12.8

The goal of twice the fastest other agent's speed is met on every long run. Three narrower goals
were just missed: no slower than hax on the short answer (1.06 of its time), ten times its speed on
the reads (9.9), and 2.5 times on resuming (2.4).

Codex has no tool for reading, and hax stops a command that prints that much. hax's time for
the shell calls varied from 370 to 923 ms; in CPU time it took 242 ms to our 210. Our first
request is 5.5 KB, with every built-in tool.

*curl* alone takes 6.6 ms for the short answer and 13.7 ms for the deltas. Most of the first
is the loading of libcurl, which our other programs overlap only if there is a second core.
The table is for the Messages protocol. Over Chat and Responses, the short answer takes 0.97 and
1.19 of hax's time, and the long runs 0.1 to 0.4.

# EACH PROGRAM

*make bench* runs the scripts in _tests/bench/_, which print these figures and more. First,
in milliseconds, work of a usual size and of ten times that:

[[ *Measure*
:[ *Usual*
:[ *Ten times*
:[ *Beside, at ten times*
|  *agent-stream*, 10,000 deltas, CPU
:  6.7
:  21
:  curl, 6.3
|  With *--jq*
:  32
:  154
:  curl, 6.1
|  A request of 0.8 MB, CPU
:  6.6
:  17
:  curl, 13
|  *agent-tool*, 10 commands
:  21
:  150
:  xargs, 117
|  100 reads of 20 KB
:  22
:  110
:  cat, 32
|  Two edits in 50,000 lines
:  17
:  93
:  sed, 115
|  *grep* in 2,000 files
:  20
:  79
:  rg, 58
|  *find* in 2,000 files
:  16
:  40
:  rg, 15
|  *agent-session show*, 2 MB, CPU
:  1.5
:  5.5
:  cat, 1.2
|  *search*
:  2.9
:  19
:  grep, 10
|  *export* as HTML
:  5.6
:  45
:  cat, 1.4
|  *agent-tui*, resuming 1,000 turns
:  22
:  38
:  -
|  A reply of 200 kB
:  20
:  87
:  -
|  *agent-term read*, 1,000 lines
:  4.0
:  18
:  -
|  *agent-web panel*, 0.5 MB of Markdown
:  21
:  170
:  cp, 2.6
|  *agent-serve*, listing 100 sessions
:  4.7
:  22
:  agent-session, 7.1
|  *agent-mcp*, searching 100 tools
:  1.8
:  12
:  -

*--jq* spends most of its time in libjq. *find* takes every name from *rg* and sorts them, since it
also finds folders. The exports and panels render what *cat* and *cp* only copy.
Then the fixed costs:

[[ *Measure*
:[ *Ours*
:[ *Beside*
|  *agent-tool run -- true*, as root
:  4.1 ms
:  bwrap, 5.6 ms; bare, 0.5 ms
|  As an ordinary user
:  3.6 ms
:  bwrap, 4.8 ms
|  A confined connection
:  89 us
:  bare, 33 us
|  A confined *chmod*
:  24 us
:  bare, 1.7 us
|  A confined *open*
:  3.0 us
:  bare, 1.8 us
|  Continue 500 MB with 1 MB live, CPU
:  1.3 ms
:  1 MB in all, 1.3 ms
|  *agent-hook*, a call under a jq rule
:  7.2 us
:  no rule, 2.2 us
|  *agent-tui*, first paint
:  2.4 ms
:  echo, 0.6 ms
|  From a key to its echo
:  0.11 ms
:  cat, 0.08 ms
|  *agent-term*, 50 MB of output
:  0.54 s
:  a read loop in Python, 0.53 s
|  An idle terminal with its screen, of 500
:  60 KB
:  -
|  *agent-web*, a command
:  2.5 to 3.3 ms
:  true, 0.5 ms
|  *agent-serve*, each of 200 live sessions
:  2.7 MB
:  -
|  *agent-mcp*, a call
:  110 us
:  with no client between, 47 us
|  100 MCP tools in the first request
:  511 bytes
:  their definitions, 24 KB

bwrap was given the paths of our policy, and its own options for the rest; the two ran in turn.
Landlock can only grant, so hiding one file takes a rule for each of its
neighbours: over 200 for root, who must not read _/etc/shadow_. A session pays for the rules
once for each runner, and not for each call.

Stripped, the programs and their library take 3.3 MB.

# LARGE TREES AND MANY AGENTS

Undo saves each path before its first change, so its cost follows the change and not the tree.
These too are from _tests/bench/_:

[[ *Measure*
:[ *Ours*
:[ *Beside*
:[ *Goal*
|  A prompt that edits one file of 300,000
:  17 ms
:  -
:  200 ms
|  Undoing it
:  12 ms
:  -
:  200 ms
|  *make* of this source, with undo
:  19.3 s
:  bare, 18.2 s
:  1.05 times: missed
|  Unpacking 20,000 files, with undo
:  1.72 s
:  bare, 0.37 s
:  3 times: missed
|  Removing them, with undo
:  2.72 s
:  bare, 1.71 s
:  -
|  *agent ps*, 100 live sessions
:  9 ms
:  -
:  50 ms
|  Their memory
:  303 MB
:  -
:  1 GB
|  A worktree of 50,000 files
:  1.09 s
:  git, 1.12 s
:  1.2 times

On a busy machine the worktree took up to 1.8 times git's time.

Ten real projects install, build and test with the same results confined as bare. The goals for
their speed, 1.3 times the bare time for an install and 1.05 for the rest, *have not been shown to
be met*: they were timed only on a busy machine, where they took 1.4 to 1.6 times the CPU.

# SEE ALSO

*agent*(1), *agent-security*(7)
