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
*That is unmeasured:* no model that can call tools could be had, Qwen3-1.7B, Qwen3-0.6B and
Qwen2.5-Coder-1.5B-Instruct among them.

*make eval* measures it, for the endpoint in *AGENT_BASE_URL*, *AGENT_MODEL*, *AGENT_API* and
*AGENT_API_KEY*, or the config's *base_url*, *model* and *api*. _tests/eval/tasks/_ has 20 small
tasks, written by a model, in C, Go, JavaScript, Perl, Python, Rust and shell: ten to tune on, and
ten to report, which are the default. Each starts in a new repository with an empty home folder.
A relay on loopback counts turns and tokens, cached ones included, and allows 30 turns. Landlock
keeps the agent from reading the tasks' files and this repository's history, and each check runs
afterwards, confined.

*EVAL* holds the arguments of _tests/eval/run_. *--keep* keeps the transcripts, and *--verify* sees
that each check fails before its solution and passes after it. *--command* runs another agent, as
_tests/eval/pi_ shows. Nothing else confines that agent, and it cannot mount anything.

For the wire alone, three tasks were given to SmolLM2-135M-Instruct, at 8 bits under llama.cpp, with
96 tokens a reply. Neither *agent* nor Pi solved one. That model's chat template leaves out the
tools, so each task was one turn of prose, and the run says nothing of either agent's worth.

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

All other figures are from one idle virtual machine with 2 AMD EPYC cores: Debian 12, Linux 7.3,
gcc 12, run as root. Times there drift by 10 to 30%, so only figures in one row compare.

# BESIDE OTHER AGENTS

*agent -p* ran with its defaults, so with confinement, sessions and checkpoints on, in
turn with hax 0.4.0, Pi 1.11.0 and Codex 0.177.4. The model was a script on loopback that
answers at once, and that checked each agent's requests and output. Times are medians of 7
runs from start to exit, in milliseconds. Memory is the peak PSS of all processes, in MB,
for us and for hax. That harness is not part of this source.

[[ *Work*
:] *agent*
:] *hax*
:] *Pi*
:] *Codex*
:] *Memory*
|  One short answer
:  10.2
:  14.3
:  452
:  151
:  9.3, 12.1
|  99 shell calls
:  215
:  1,009
:  1,377
:  6,408
:  11.2, 12.2
|  99 reads of 20 KB
:  94
:  1,192
:  2,060
:  -
:  15.8, 22.2
|  50,000 deltas
:  15.9
:  81
:  832
:  706
:  10.8, 11.5
|  Resume 2 MB
:  13.8
:  53
:  449
:  198
:  16.4, 18.9
|  200 MB of output
:  67
:  -
:  1,068
:  301
:  11.7, 11.7

Codex has no tool for reading, and hax stops a command that prints that much. hax's time for
the shell calls varied from 351 to 1,266 ms; in CPU time it took 311 ms to our 203. Our first
request is 4.9 KB, with every built-in tool.

*curl* alone takes 8.6 ms for the short answer and 14.3 ms for the deltas. Most of the first
is the loading of libcurl, which our other programs overlap only if there is a second core.
The table is for the Messages protocol. Chat and Responses take as long, to within the drift,
though their deltas come in 36 and 46% more bytes.

# EACH PROGRAM

*make bench* runs the scripts in _tests/bench/_, which print these figures and more. First,
in milliseconds, work of a usual size and of ten times that:

[[ *Measure*
:[ *Usual*
:[ *Ten times*
:[ *Beside, at ten times*
|  *agent-stream*, 10,000 deltas, CPU
:  6.6
:  13
:  curl, 6.9
|  With *--jq*
:  32
:  160
:  curl, 6.5
|  A request of 0.8 MB, CPU
:  6.0
:  15
:  curl, 15
|  *agent-tool*, 10 commands
:  18
:  154
:  xargs, 132
|  100 reads of 20 KB
:  16
:  82
:  cat, 32
|  Two edits in 50,000 lines
:  17
:  103
:  sed, 137
|  *grep* in 2,000 files
:  19
:  79
:  rg, 63
|  *find* in 2,000 files
:  11
:  53
:  rg, 22
|  A checkpoint of 5,000 files
:  11
:  67
:  git status, 60
|  *agent-session show*, 2 MB, CPU
:  1.3
:  5.4
:  cat, 1.4
|  *search*
:  3.0
:  21
:  grep, 11
|  *export* as HTML
:  6.6
:  58
:  cat, 1.5
|  *agent-tui*, resuming 1,000 turns
:  21
:  37
:  -
|  A reply of 200 kB
:  22
:  108
:  -
|  *agent-term read*, 1,000 lines
:  3.3
:  23
:  -
|  *agent-web panel*, 0.5 MB of Markdown
:  18
:  164
:  cp, 3.0
|  *agent-serve*, listing 100 sessions
:  3.8
:  21
:  agent-session, 6.7
|  *agent-mcp*, searching 100 tools
:  1.7
:  11
:  -

*--jq* spends 81% of its time in libjq. *find* takes every name from *rg* and sorts them, since it
also finds folders. The exports and panels render what *cat* and *cp* only copy.
Then the fixed costs:

[[ *Measure*
:[ *Ours*
:[ *Beside*
|  *agent-tool run -- true*, as root
:  2.9 ms
:  bwrap, 6.8 ms; bare, 0.6 ms
|  As an ordinary user
:  2.3 ms
:  bwrap, 5.4 ms
|  *make* of this source at -O0, confined
:  18.9 s
:  bare, 18.6 s
|  A confined connection
:  97 us
:  bare, 35 us
|  A confined *chmod*
:  25 us
:  bare, 1.8 us
|  Continue 500 MB with 1 MB live, CPU
:  1.1 ms
:  1 MB in all, 1.1 ms
|  *agent-hook*, a call under a jq rule
:  4.8 us
:  no rule, 1.6 us
|  *agent-tui*, first paint
:  3.0 ms
:  echo, 0.8 ms
|  From a key to its echo
:  0.14 ms
:  cat, 0.10 ms
|  *agent-term*, 50 MB of output
:  0.49 s
:  a read loop in Python, 0.55 s
|  An idle terminal, of 500
:  10 KB
:  -
|  *agent-web*, a command
:  1.0 to 1.4 ms
:  true, 0.5 ms
|  *agent-serve*, each of 200 live sessions
:  2.1 MB
:  -
|  *agent-mcp*, a call
:  96 us
:  with no client between, 47 us
|  100 MCP tools in the first request
:  511 bytes
:  their definitions, 24 KB

bwrap was given the paths of our policy, and its own options for the rest; the two alternated
of 20 runs. Landlock can only grant, so hiding one file takes a rule for each of its
neighbours: over 200 for root, who must not read _/etc/shadow_. *run* also looks for git
repositories before and after, which adds 4 ms for 1,000 folders. A session pays for the rules
once for each runner, and not for each call.

Stripped, the programs and their library take 1.55 MB.

# SEE ALSO

*agent*(1), *agent-security*(7)
