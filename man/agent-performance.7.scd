agent-performance(7)

# NAME

agent-performance - what the programs cost, and how that was measured

# METHOD

All figures are from one idle virtual machine with 2 AMD EPYC cores: Debian 12, Linux 7.3,
gcc 12, run as root. Times there drift by 10 to 20%, so only figures in one row compare.

# BESIDE OTHER AGENTS

*agent -p* ran with its defaults, so with confinement, sessions and checkpoints on, in
turn with hax 0.4.0, Pi 1.11.0 and Codex 0.177.4. The model was a script on loopback that
answers at once, and that checked each agent's requests and output. Times are medians of 7
runs from start to exit, in milliseconds. Memory is the peak PSS of all processes, in MB,
for us and for the fastest of the others. That harness is not part of this source.

[[ *Work*
:] *agent*
:] *hax*
:] *Pi*
:] *Codex*
:] *Memory*
|  One short answer
:  9.2
:  10.5
:  356
:  128
:  13, 12
|  99 shell calls
:  235
:  885
:  1,157
:  6,483
:  15, 12
|  99 reads of 20 KB
:  119
:  1,203
:  1,825
:  -
:  21, 22
|  50,000 deltas
:  20
:  87
:  831
:  718
:  19, 12
|  Resume 2 MB
:  18
:  53
:  479
:  197
:  21, 19
|  200 MB of output
:  118
:  -
:  907
:  378
:  16, 165

Codex has no tool for reading, and hax stops a command that prints that much. The first
request is 4.8 KB, with every built-in tool.

*curl* alone takes 6.0 ms for the short answer and 14 ms for the deltas. Our extra 3 ms on
the first is mostly *agent* and *agent-loop* starting, one after the other, before
*agent-stream* can begin to load libcurl.

# EACH PROGRAM

*make bench* runs the scripts in _tests/bench/_, each of which prints its floor too.

[[ *Measure*
:[ *Ours*
:[ *Beside*
|  *agent-stream*, 50,000 deltas, CPU
:  9 to 11 ms
:  curl, 6 to 7 ms
|  *agent-tool*, 99 commands
:  162 ms
:  xargs, 160 ms
|  99 reads of 20 KB
:  13 ms
:  cat, 4 ms
|  *make* of part of this source, confined
:  755 ms
:  bare, 729 ms
|  *agent-tool run -- true*
:  4.8 ms
:  bwrap, 5.2 ms; bare, 0.7 ms
|  A confined connection
:  106 us
:  bare, 38 us
|  A checkpoint of 50,000 files
:  75 to 87 ms
:  git status, 75 ms
|  Continue 500 MB with 1 MB live, CPU
:  1.7 ms
:  1 MB in all, 1.6 ms
|  List 10,000 sessions, CPU
:  65 ms
:  head -qn1, 45 ms
|  *agent-hook*, a call under a jq rule
:  7 us
:  no rule, 2 us
|  *agent-tui*, first paint
:  2.2 ms
:  hax, 6.4 ms
|  A frame with 10,000 messages, CPU
:  0.23 ms
:  10 messages, 0.18 ms
|  *agent-term*, 50 MB of output
:  0.56 s
:  a read loop in Python, 0.60 s
|  An idle terminal, of 500 in one folder
:  9 KB
:  -
|  A read beside *yes*, 99th percentile
:  4 to 6 ms
:  -
|  *agent-web*, a command
:  1.0 to 1.6 ms
:  true, 0.6 ms
|  A click, until *wait* has exited
:  1.6 ms
:  -
|  *agent-serve*, each of 200 live sessions
:  2.4 MB
:  -
|  *agent-mcp*, a call
:  130 us
:  with no client between, 54 us
|  100 MCP tools in the first request
:  519 bytes
:  their definitions, 24 KB

*agent-tool run* is furthest from its floor. Landlock can only grant, so hiding one file
takes a rule for each of its neighbours: about 290 for root, who must not read
_/etc/shadow_. Over half of the time is in system calls. A session pays this once for each
runner, and not for each call.

# SEE ALSO

*agent*(1), *agent-security*(7)
