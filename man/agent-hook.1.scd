agent-hook(1)

# NAME

agent-hook - run the user's hooks, permission rules and plugins

# SYNOPSIS

*agent-hook* [_options_] <_records_++
*agent-hook list*++
*agent-hook grants* [*--output* _format_]++
*agent-hook revoke* _number_... | _value_... | *--all*

# DESCRIPTION

A filter of the records in *agent-protocol*(7). A *tool_call* goes through the
start hooks and then the permission rules, and comes out as a call, perhaps
rewritten, or as an error *tool_result*. A *tool_result* goes through the end
hooks. Other records pass in order. So it stands on both sides of the tools:

```
agent-stream <talk | agent-hook | agent-tool | agent-hook
```

*agent-loop*(1) runs it as a stage, which adds the other events and questions,
but only if a hook, a rule or a plugin is set. Plugins are described in
*agent-plugin*(7).

Every call is first given our spelling, so a guard on *bash* and _.command_ also
sees *Bash* and _cmd_.

*list*
	Check the settings, compile every filter, load the plugins, and print their
	tools, commands and prompts as records.

*grants*
	List the "always" answers stored for this workspace, those about folders
	and hosts included: number, decision, kind and value. With *--output ndjson*
	they are *grant* records.

*revoke*
	Take such answers back.

# OPTIONS

*--no-hooks*
	Run no hooks. Permission rules and plugins still hold.

*--permission-mode* auto|accept-edits|ask|plan
	See *PERMISSIONS*.

*--allow-tool* _a_,_b_
	Until the program exits, say yes whenever these tools are asked about. Takes globs. It
	lifts no *deny* rule and no stored refusal.

*-a*, *--approve*, *-N*, *--distrust*
	Read the project's config until the program exits, or do not.

*--output* text|ndjson
	For *grants*.

*--all*
	For *revoke*: every answer for this workspace.

# HOOKS

```
hooks:
  tool_execution_start:
    - {if: {tool: bash, command: git push}, command: 'echo "not from here" >&2; exit 2'}
  message_end:
    - printf '\a' >/dev/tty
```

An event's hooks run in order, the user's before the project's, with *bash -c*,
unconfined: yours in the starting folder, the project's in its own. An entry is a command, or has these keys:

*command*
	What bash runs. Quote a path that has a space in it.

*matcher*
	An extended regular expression, unanchored and in any letter case, for the
	event's subject. Empty or *\** matches all. What matches *bash* matches
	*terminal* too, whose _command_ holds all the text that it types, if any. A
	command can be disguised or put in a script: only the sandbox is a boundary.

*if*
	A rule, as under *PERMISSIONS*, that the call must fit as it would a *deny*
	rule.

*when*
	A jq filter on the payload. The hook runs if it gives anything but false or
	null.

*timeout*
	In milliseconds; 5000. Past it, or if the agent is killed while the hook runs,
	the hook's whole process group is killed.

*cwd*
	The folder to run it in, relative to the project's. If it is not the starting
	folder, a call's _path_ is made absolute.

*format*
	*agent*, or *claude* for a hook that was written for Claude Code: see *CLAUDE CODE*.

*type*
	Only *command*.

A hook reads one line of JSON: _event_, _tool_name_ (the subject; absent for
*input* and *session\_\**), _tool_call_id_ (for a call), _arguments_, _cwd_ and
_session_id_; before a call, also Claude Code's _tool_input_. Its environment has *AGENT_EVENT* (as in *ToolExecutionStart*),
*AGENT_CWD* (the project's folder), *AGENT_SESSION_ID* and, for a call, *AGENT_TOOL_NAME* and
*AGENT_TOOL_CALL_ID*. Secrets are taken out of it as they are for tools, the API
key among them; *env.pass* keeps named ones.

## Events

The first four can be blocked and rewritten. For the others, a block or a failure
is shown and ignored.

*tool_execution_start*
	Subject: the tool. The arguments are the call's. A blocked call gets an
	error result with the reason, and runs no end hook. The result of a
	rewritten one opens with a note of the real arguments.

*tool_execution_end*
	Subject: the tool. *{tool_input, tool_response: {content, is_error,
	duration_ms}}*; rewrite with *{content, is_error}*. It runs before the
	result is stored or shown. Where its matcher fits, the tool streams nothing
	and keeps no spill file, a diff shows only the lines that the call spelled
	out, and a rewrite drops the diff. So redacted text reaches neither the model
	nor the session. A block withholds the result.
	See *REDACTION* in *agent-security*(7) for what stays on the disk.

*before_agent_start*
	Subject: the number of the run in its session. *{turn_count, prompt}*;
	rewrite with *{prompt}*. A block ends the run before anything is stored.

*input*
	No subject, so a matcher is an error. *{prompt}*, as rewritten so far.

*turn_start*, *turn_end*
	Around each request to the model and its calls. Subject: the run's number.
	*{turn_count, iteration}*, from 1 and from 0; *turn_end* adds
	_had_tool_calls_.

*before_agent_end*, *before_subagent_end*
	When the model has answered, and any *--until* has passed; the second is for a
	subagent. As *message_end*, with _times_sent_back_. A block sends the model back to
	work with the reason, eight times at most. One more, or a hook that is broken, fails
	the run with status 3. Give one that runs tests a _timeout_.

*message_end*
	After a run's last reply. Subject: the run's number. *{turn_count, response,
	response_length, response_truncated}*, with _response_ cut at 16 KiB.

*session_start*, *session_shutdown*
	Subject: the session's id. *{reason}*: *startup* or *quit*, else *new*,
	*resume*, *fork* or *import*.

*session_before_compact*, *session_compact*
	Subject: the reason. *{reason}*: *threshold*, *overflow*, *cost* or *manual*.
	A clearing fires neither.

*notification*
	A question waits, or a run has ended. Subject: the reason. *{reason, name, message}*:
	*waiting*, *done* or *failed*; the session's name or id; and the start of the question,
	answer or error. Nothing waits for it, but a session that is ending gives it three seconds.

Other agents' names (*pre_tool_use*, *post_tool_use*, *user_prompt_submit*,
*session_end*) are errors that give ours.

## Verdicts

The first of these that applies:

. Exit status 2 blocks, with stderr as the reason.
. A last line of *{"decision":"block","reason":...}* blocks.
. The hook has failed if it is missing, times out, crashes, exits with any status
  but 0, has a *when* that fails, or ends on a verdict that cannot be read. That
  blocks too, and says why.
. An object in the last line's _updated_input_ (or _hookSpecificOutput_) replaces
  the arguments, and the next hook sees that.
. Anything else allows.

The first block ends the chain. A verdict may be spread over lines, as jq prints
it. Allowing does not skip the permission rules.

## Pinning

A tool could rewrite a guard that lies in the workspace or in _/tmp_, and so run
unconfined. Each such file that a command names is therefore pinned by its hash
when first seen. Once it has changed, the hook fails until *agent trust* accepts
the new content. *agent-security*(7) says what else is pinned, how *PATH* and Python
are kept from the workspace, and what remains. Keep guards in the config folder where
you can.

# PERMISSIONS

```
permission_mode: ask
permissions:
  allow:
    - {tool: [write, edit], path: src/}
    - {tool: bash, command: [make, make test, git diff *]}
  ask: ['mcp__*']
  deny:
    - {tool: bash, command: [git push, rm -rf]}
    - {tool: '*', path: [.env, '*.pem'], reason: these hold secrets}
```

Rules judge a call as the hooks left it. Any *deny* rule that fits wins, then any
*ask* rule, then any *allow* rule, then the mode. *auto* lets the call run, still
confined. *ask* asks about every tool but *read*, *grep*, *find*, *ls*,
*mcp_search*, *recall* and *todo*. *accept-edits* is *ask*, but for edits and writes in the
workspace, outside _.git_. *plan* refuses those whatever the rules say, and asks nothing: see
*agent-loop*(1). Of these four, a project's file can only choose a stricter one, in the order
*auto*, *accept-edits*, *ask*, *plan*. A rule is a tool's name, or has these keys, all of which must fit:

*tool*
	Names or globs. A *deny* or *ask* rule for *bash* also holds for a *terminal*
	call that types; the mode does not ask about one that types nothing.

*path*
	Globs for the call's files, after links and *..* are resolved. They are those of
	*gitignore*(5), with *{a,b}*: *\** stays within a name, *\*\** crosses folders,
	one with no slash is for any depth, a folder stands for all in it, and *!* takes
	back what an earlier one named. A relative one starts at the project's folder;
	*~/* and */* are as in a shell. See *DENIED FILES*.

*command*
	Patterns, in which *\** is any text, for the commands in a line: those joined by
	*;*, *&&* or *|*, and in subshells and substitutions.

	A *deny* or *ask* rule fits if any command starts as the pattern does, with its
	options anywhere. So *git push* holds for *git -C . push*, */usr/bin/git 'push'*,
	*A=1 sudo git push* and *sh -c 'git push'*, and *rm -rf* for *rm x -f -r*. It
	does not know that *-f* is *--force*, nor see into a variable, alias or script.

	*allow* rules must between them spell every command, whole. *timeout*, *nice*
	and *nohup* may come before; output may not be redirected to a file.

*programs*
	Which may not open a file that the rule denies: *all*, or only *viewers* such as
	*cat*, *cp*, *grep*, *sed* and *head*, as with Claude Code's rules.

*host*
	Globs for the host of the call's _url_.

*when*
	A jq filter on the payload of *tool_execution_start*. If it fails, a *deny*
	or *ask* rule denies.

*reason*
	What the model and the user are told.

A question shows the exact command or diff. With no one to ask, the answer is no.
An answer of "always" holds in that project for that exact command, for that one
file, or, with any other tool or where a filter raised the question, for those
exact arguments.

Where only the mode asks, the question offers more. For an edit, it is to change to
*accept-edits*. For a command, it is to allow its prefix for good in that project: the
program and its subcommand, as in *npm test* or *git diff*. A prefix covers one plain command
with any further arguments. It never covers a line that chains or pipes, has a *$* or a
backquote, sets a variable or writes to a file. None is offered that would run anything, such
as *sudo*, *python -c* or *npm run*.

# DENIED FILES

A *deny* rule for *read* with a *path* and no *when* keeps those files' contents from
the model, under any name that leads to them. *grep* leaves them out, *edit* is
refused, no diff or hint quotes them, and they are not attached, loaded as
instructions, or given to a plugin. Their names are still listed. With an *ask*
rule, a search leaves out the files that it did not name.

The sandbox keeps denied files from commands and terminals too: they cannot open one
for reading, or link or move it to a name that is not denied. So a test that loads a
denied _.env_ fails, and the result says why; *programs: viewers* lets it run. git may
hash and commit one that it tracks already, but not *diff* or *grep* it. Outside
the workspace, a pattern for any depth holds only for viewers, so that *\*.pem* does not
break TLS. While such a rule is set, every file that a command opens is checked, which
slows one that opens very many.

That does not hold with *--sandbox off*, inside another such sandbox, for MCP servers or
hooks, or for a copy that is elsewhere already, as in git's history. Nor is it a
boundary: a program that is written to get round it can. For that, keep the file
outside the workspace, in your home folder: see *agent-security*(7).

# CLAUDE CODE

Its rules and hooks are read where they lie: _~/.claude/settings.json_ (or under
*CLAUDE_CONFIG_DIR*), and the project's _.claude/settings.json_ and
_settings.local.json_. A project's *deny* and *ask* rules hold at once, even with *-N*;
its *allow* rules and hooks wait for trust. *agent doctor* lists what was taken from
each file and what was not, and *agent config get permissions* shows the rules as ours.

Rules for *Bash*, *Read*, *Edit*, *Write*, *Grep*, *Glob*, *WebFetch*, *Agent* and MCP
tools are understood. One that restricts holds for more spellings here than there: see
*command* above. Your own *additionalDirectories* become *allow_write*. For the rest
of the file, see *agent-switching*(7).

Hooks of the type *command* get that program's payload, tool names and
*CLAUDE_PROJECT_DIR*, and run one after another, before ours. As there, only status 2
or an answer in JSON blocks, and a failure or a timeout is shown. A *PreToolUse* script that
has changed since it was pinned blocks too. _transcript_path_ is the session's
file, which is in our format: see *agent-session*(5). A hook's *event* holds its name below.
A bare *deny* gets *hide: true*, which keeps a rule's tools from the model's list.

[[ *Event*
:[ *Runs at*
:[ *It can*
|  PreToolUse
:  tool_execution_start
:  deny, ask, rewrite, add context; its *allow* skips the mode's question, and no rule's
|  PostToolUse, PostToolUseFailure
:  tool_execution_end
:  tell the model
|  UserPromptSubmit
:  input
:  block, add context
|  SessionStart
:  session_start, session_compact
:  add to the system prompt
|  Stop, SubagentStop
:  before_agent_end, before_subagent_end
:  send the model back, 8 times at most
|  PreCompact, PostCompact, SessionEnd
:  session_before_compact, session_compact, session_shutdown
:  tell the user

This was built from Claude Code's documentation, and has not been compared with the
program itself.

# SETTINGS

*hooks*, *permissions*, *permission_mode*, *plugins*
	As above, and in *agent-plugin*(7). A trusted project adds to the lists. It
	can only tighten permissions: it cannot set *permissions.allow*, or take the
	mode back to *auto*.

*run_hooks*
	False is *--no-hooks*. A project cannot set it.

*allow_tool*
	The flag *--allow-tool*; no file sets it.

# FILES

_$XDG_STATE_HOME/agent/grants/_
	The "always" answers, in one file for each workspace's canonical path.

# EXAMPLES

_examples/hooks/_ in the source has a guard against forced pushes, and an end hook
that redacts tokens.

# SEE ALSO

*agent*(1), *agent-plugin*(7), *agent-protocol*(7), *agent-security*(7),
*agent-config*(5)
