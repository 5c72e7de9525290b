agent(1)

# NAME

agent - a coding agent for the shell, with confined tools

# SYNOPSIS

*agent* [_OPTION_...] [_PROMPT_]++
*agent* *-p* [*--output* _FORMAT_] [_OPTION_...] [_PROMPT_]++
*agent* *init*|*doctor*++
*agent* *login*|*logout* *chatgpt*|*openrouter*++
*agent* *config* *get*|*set*|*unset*|*show*|*path* ...++
*agent* *trust* [*show*|*revoke*|*forget*]++
*agent* *import* [*--all*] [*--dry-run*]++
*agent* *attach* [_ID_]++
*agent* *send* _ID_ [_TEXT_]++
*agent* *undo*|*redo* [*--yes*] [*--keep*] [*--session* _ID_]++
*agent* *diff* [*--all*] [*--session* _ID_]++
*agent* *ps*|*answer*|*wait*|*stop*|*receipt*|*apply*|*try*|*bisect* ...

# DESCRIPTION

*agent* gives a prompt to a model, runs the tools that the model calls in the
current folder, and saves the conversation as a session. The work is done by
*agent-loop*(1) and its stages; this program picks the front end.

On a terminal it becomes *agent-tui*(1). Before that it runs *agent init* if no
model is set, and asks whether to trust a project that has agent files of its own.

With *-p* or *--output*, or if stdin or stdout is no terminal, it answers one prompt
and leaves.

If you are new here, start with *agent-tutorial*(7).

# WORDS

These mean the same on every page.

_prompt_
	What you send to start a run, with any messages that steer that run. The
	instructions that precede the conversation are always called the _system prompt_.

_turn_
	One request to the model, its reply, and the results of that reply's calls.

_run_
	The work on one prompt: as many turns as it takes, and then a result.

_session_
	One conversation, with all its runs. It is saved in a file, and can be continued.

A few names of fields and events, such as *turn_count*, use these words more loosely.
Their pages say what they mean.

# PRINT MODE

The prompt is the words on the command line, then all of stdin if that is no
terminal. *@*_file_ and */*_command_ are expanded in the words, and never in what is
piped. If stdin is silent for 3 seconds, a hint appears on stderr; *-n* skips stdin.

stdout carries only the product, as *--output* chooses:

*text*
	A terminal sees each reply as it streams. A pipe or a file gets the final
	answer once, and nothing if the run fails; an answer that the output limit cut
	off is printed, with status 1. Escape sequences and control characters are
	taken out, but for newline and tab and, in a pipe or a file, CRLF and form feed.

*json*
	The *result* record of *agent-protocol*(7), whether or not the run fails.

*ndjson*
	Every event as it happens, and the *result* last.

Errors, retries and warnings go to stderr. If that is a terminal it also shows a
line for each tool call, that *--session-id* has made a session, how to resume and,
unless stdout is a pipe, a spinner during a silence, which counts down the wait
before a retry.

Nobody is asked anything: what needs permission is refused, with the name of the
flag that allows it.

Ctrl+C or SIGTERM cancels the run, ends its tools, and leaves a session that can be
continued; a second one does not wait for that. If the reader of stdout leaves, the
run is cancelled quietly. No process outlives *agent*, even if it is killed.

# COMMANDS AS PROMPTS

Under *-p*, a prompt that starts with */*_NAME_ runs that skill, template or plugin's
command, or */compact*, */init*, */review* or */mcp*. Any other name is an error, unless
it is a path that exists. A leading space makes it text.

Without *-p*, words such as *mcp list* or a misspelt command are an error that gives
our spelling. After *--* they are a prompt.

# OPTIONS

*-p*, *--print*
	Print mode. A word after it is never taken for a command.

*--output* _FORMAT_
	*text*, *json* or *ndjson*.

*-n*, *--no-stdin*
	Do not read stdin.

*-q*, *--quiet*; *-v*, *--verbose*
	Never, or always, show tool calls and how to resume on stderr.

*--raw*
	The same as *--plain*: see *agent-tui*(1).

*-c*, *--continue*
	Go on with this folder's last session, or say that there is none and start one.
	After a folder was renamed, that names the session to resume.

*--session* _ID_, *--resume* [_ID_], *agent resume* [_ID_]
	Go on with that session. Its name, or the start of its id, will do. With no
	_ID_, pick one from a list.

*--session-id* _ID_
	Go on with that session, or create it. With *--fork*, it is the copy's id.
	An id is up to 64 letters, digits, '.', '\_' and '-'.

*--fork* _ID_
	Go on with a copy of that session.

*--new-session*
	Start a new session, whatever *resume* is set to.

*--name* _NAME_
	Name the session.

*--server* _URL_
	Work in a session of that *agent-serve*(1), in its folder and with its model.

*-a*, *--approve*; *-N*, *--distrust*
	Trust, or do not trust, the project until the agent exits. See *TRUST*.

*-h*, *--help*; *-V*, *--version*
	Print the flags, or the version.

The flag of every setting is accepted too, such as *--model*, *--base-url*,
*--sandbox*, *--allow-write* and *--max-turns*. *--help* lists them, and
*agent-config*(5) says which page describes each. Put *--* before a prompt that
starts with a dash or with the name of a command.

# COMMANDS

*init*
	Asks for a provider, a model and a key, which is not shown as it is typed.
	It then sends the model one short request, and saves them only if that
	works. The key goes in a file of mode 0600 in the config folder; until it
	has worked, it waits there as a draft for the next try. Other settings and
	comments are kept. For a cloud it asks for the region, project or resource too,
	and for *chatgpt* it signs in.

	A first *agent* starts with a shorter question, if a vendor's key or a sign-in is at
	hand or a local server answers: Enter takes the first model that it offers. It looks
	at the ports in *AGENT_LOCAL_PORTS*, by default 11434,1234,8080,8000 of 127.0.0.1;
	set it empty for none.

*login*, *logout* *chatgpt*|*openrouter*
	Signs in with a browser, or out: see *agent-login*(1).

*doctor* [*--offline*|*--live*]
	Checks the config, the project's trust, the state folder, the programs that
	the agent runs, confinement and the model, and gives a fix for each fault.
	It exits 1 if there is one. The model gets one short request, unless
	*--offline* is given.

	*--live* instead spends a few cents on three requests, to try a tool call and
	its result, thinking, the cache and an image. Its report names the vendor and
	the model, and holds no key, address or content, so you can attach it to a bug report.

*config get* [*--json*] _KEY_
	Prints the value in force, or the default; a list has an element on each
	line. _KEY_ is dotted, as in *env.pass*. It exits 1 if there is no value.

*config set* [*--project*] _KEY_ _VALUE_...
	Saves a setting in your config, or in the project's. A list takes a word
	for each element, and replaces the list in that file; a list or a mapping
	may also be YAML in brackets or braces. The rest of the file stays as it
	was, comments, line ends and encoding included. A change that would make
	the file invalid is refused. A trusted project stays trusted.

*config unset* [*--project*] _KEY_
	Takes a setting out of the file.

*config show* [*--all*] [*--json*]
	Lists what is set, with the file and line, variable or flag that set it.
	*--all* adds the rest, with their defaults. *--json* prints records
	*{type:"setting", name, value, origin}*.

*config path* [*--project*]
	Prints the file's path.

*trust*
	Trusts the project in this folder as it is now, accepts the present content
	of pinned files, and lists what was new or changed.

*trust show*
	Says whether the project is trusted, and lists its files. It exits 3 if it
	has some and is not.

*trust revoke*, *trust forget*
	Distrust the project and do not ask again; or remove the saved decision.

*import* [*--all*] [*--dry-run*]
	Brings over Codex's config, and Claude Code's and Codex's sessions of this
	project or, with *--all*, of every folder. *--dry-run* only says what it finds.
	See *agent-switching*(7).

*attach* [_ID_]
	Opens the terminal interface on a session that is running. Its name or the start of its
	_ID_ will do. With none, it is the only running session, or the only one in
	this folder.

*send* [*-n*] _ID_ [_TEXT_]
	Sends _TEXT_ and piped stdin to a running session, as a message from you,
	and returns once the session has taken it.

*undo*, *redo* [*-y*|*--yes*] [*--keep*], *diff* [*--all*]
	Take the files and the conversation back to before the last prompt, bring them
	forward again, or print what it changed. See *agent-undo*(1).

*ps*, *answer*, *wait*, *stop*
	List the sessions that are running, such as those of *--detach*, and answer, await or
	end them. See *agent-ps*(1).

*receipt*
	Say what a session changed, ran, reached and cost. See *agent-receipt*(1).

*apply*
	Merge the change of a session that *-w* _NAME_ started in a worktree. See *agent-apply*(1).

*try*
	Run a prompt several times, and apply the smallest change that passes a check. See
	*agent-try*(1).

*bisect*
	Name the first prompt after which a command fails. See *agent-bisect*(1).

# TRUST

A project can steer the agent through *.agent/*, *.mcp.json*, *.agents/skills/*,
and the skills, commands, subagents, hooks and rules in *.claude/* and *.codex/*, and hooks and MCP servers named there run unconfined. None of
these is used until you trust the project, but for Claude Code's *deny* and *ask* rules; until then each start gives one warning.
The first of these decides: *-N*, *-a*, the saved decision, *trust.default*.

A saved decision is for one project (see *FOLDERS* in *agent-config*(5)), by its
canonical path. Trust is bound to a SHA-256 hash of all those files, with symbolic links
followed: a change, by you, by *git pull* or by a tool, voids it. A change to Claude
Code's settings, which that program rewrites, voids it for them alone. Trust from *-a* or
*trust.default* covers the files as they were when the agent started, so what a tool
writes there is not read by a reload or by a stage that restarts.

A trusted project still cannot set the provider's address or key, replace a stage,
or widen confinement.

A command that runs unconfined may name a file that tools can write, as
*./scripts/guard.sh* does. That file is pinned to its content when it is first seen,
and the command does not run while it differs. *agent trust* and *-a* move the pins to
the present content. Files are found in the command's words, but for the target of *>*
and the operands of a command that runs nothing, such as *tee*. *agent-security*(7) has
the rest.

# SETTINGS

*resume*
	*new* (the default), or *last* to make *agent* on a terminal go on with this
	folder's last session. Print mode ignores it.

*trust.default*
	For a project with no saved decision: *ask* (the default), *trusted* or
	*distrusted*.

No file can set *approve* and *distrust*, which are the flags above, nor *trusted* and
*project_digest*, with *trusted_all*, *foreign_summary*, *foreign_subagents* and *own_permission_mode*, which tell the stages the outcome.

# EXIT STATUS

[[ 0
:[ Done
|  1
:  Failed
|  2
:  A fault in the command line or the config
|  3
:  Refused by policy
|  4
:  A turn, token or cost limit was reached
|  130
:  Interrupted; 143 after SIGTERM
|  141
:  The reader of stdout left

# LIMITS

Past these, a program refuses and names the limit: a record, and so a prompt,
64 MiB; JSON or YAML nesting, 128 levels; a config, skill or context file, 4 MiB; a
file to edit, 256 MiB; an HTTP request body, 10 MiB; the files that trust covers,
50,000 or 256 MiB.

# EXAMPLES

```
agent -p 'make the tests pass'
agent -c -p 'now explain the fix'
git diff | agent -p 'review this' >review.md
agent -p --output json 'count the TODOs' | jq -r .result
```

# SEE ALSO

*agent-tutorial*(7), *agent-config*(5), *agent-protocol*(7), *agent-tui*(1), *agent-loop*(1),
*agent-stream*(1), *agent-tool*(1), *agent-session*(1), *agent-hook*(1)
