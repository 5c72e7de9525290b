agent-loop(1)

# NAME

agent-loop - run the agent for a program: commands in, events out

# SYNOPSIS

*agent-loop* [_OPTION_]...

# DESCRIPTION

*agent-loop* starts the stages, and decides what happens next. It reads commands
on stdin and writes events on stdout, as *agent-protocol*(7) describes. At the end
of stdin it finishes its work and leaves.

```
echo '{"type":"user","text":"make the tests pass"}' | agent-loop | jq -r 'select(.type == "result").result'
```

In a run it asks the model, runs the calls of its reply, and asks again until a reply
has none; then comes the *result*. Each message is in the session file
before it is shown or acted on. A message that comes during a run joins it before
the next request; if none follows, or the run is cancelled, it starts the next run.

A tool's name is tried as given, then in lower case and without a last *\_tool*.
Every call gets exactly one result. A call that was under way when its stage or the
loop died is not run again: its result says that the outcome is unknown.

A run fails if the model refuses, or gives three empty replies in a row. An answer that the output limit cut
off is kept, and fails the run. If it was a call that was cut off, the
model is told so and asked again, twice at most.

## When a run ends

An answer passes these in order. Each can send the model back to work, within the
limits on turns, tokens and cost.

. If it leaves todos open, ends by announcing a step, or writes a _<tool_response>_ itself, the
  model is told so once.
  If todos are still open after that, a warning and _open_todos_ in the *result* say so.
  A list from an earlier prompt does not count in a run that changed nothing.
. *--schema*.
. The command of *--until*.
. The *before_agent_end* hooks of *agent-hook*(1).

## Repeats

A turn brings no news if each of its calls has given the same result before in the run.
Durations, times of day and addresses in a command's output do not count as differences,
nor does the wording of a call that a tool turns down with the same complaint. When a
cycle of such turns, of any length, comes round for the third time, the model is told; at
the fifth the run fails with *error_no_progress*. A call that waits, as with *sleep*, may
repeat ten times as often. Any news, or a message from the user, starts the count again.

## What stays with a session

A session keeps its profile, and the *--permission-mode*, *--sandbox*, *--tools*, *-N*,
*--model* and *--thinking* that a flag or a front end chose for it. They come back
when it is continued, loaded or forked, with a notice if tools can then do less. Give the
flag again to change one, or *-a* to lift *-N*. A limit that is set during a run holds from the next request; if
the sandbox changes then, *undo* takes the rest of the run as a prompt of its own.

Nothing comes back that would let tools do more than the config and the flags allow
now; Claude Code's *defaultMode* is no such limit. An imported session brings nothing. One whose limits can no longer be had,
as when its profile has been deleted, can only read. A model that was chosen with
*--base-url* or *--provider* comes back only with such a flag. *--max-turns*,
*--max-tokens* and *--max-cost* bound one run, and are not kept.

## Refusals

A call that a hook, a rule or the sandbox refused is listed in the _refusals_ of the
*result*, a subagent's too. If that was because nobody could be asked, a warning names
the flag that would allow it; and if it was the run's last call, the answer is still
given but the run fails with status 3.

## Stages

The MCP stage runs only if a server is set, and runs go on if it cannot start.
The hook stage runs only if a hook, a permission rule or a plugin is set. With it,
a call waits for the calls before it unless they all only read, so that each hook
sees what they did.

A stage that dies starts again when it is next needed. A request is then made again,
three times at most; a message or call that the hook stage held is blocked; and the
death of the session stage fails the run. So does a stage that cannot start. One
that has not stopped three seconds after a cancel is killed. All die with the loop.
A stage may take as long as it likes to get ready, since it may be asking for a
password; after three seconds a notice names it.

## Crashes and full disks

Whichever process dies, all that was shown is in the session, and *agent -c* goes on
from there. A message that cannot be stored fails the run before it is acted on.

Settings, keys, trust, grants and the files that *write* and *edit* change are on the
disk before the change is reported. A power cut during it leaves all of the old or all
of the new, unless the file must be written in place to keep its hard links or its
owner. A full disk leaves the old, and is named.

A session is synced in each lull, so that no turn waits (*agent-session*(5)), and
checkpoints never: after a power cut the last reply may be missing, and *undo* may
refuse.

## The socket

Other programs of the same user can send commands and hear events on
*$XDG_RUNTIME_DIR/agent/*_ID_*.sock*. *agent attach* and *agent send* do. A client
that closes only its sending side is served until the loop is idle.

The run waits for a client that has over 4 MiB unread. If that client has read
nothing for a second it is dropped, and can attach again. A script on stdio is never
dropped.

## Clearing

Most of a long session's bill is for context that is sent again. So old turns leave the
request, and stay in the session. These stand in for them:

- The user's messages, word for word; skills and instructions that were read; the todos.
- A *digest*, with a numbered line for each turn: its calls, which of them failed, and the
  start of what the model said. An answer keeps its first 600 bytes.
- The functions, types and constants that each cleared file or here-document declares.
- The current reads, writes and edits of the files in use, up to the size of the turns that
  stay. Those are the files that the last 15 turns named in a call or imported in their code,
  and the most used for their size come first. A superseded read is never among them, nor what
  came before a cleared change. A command counts as a change by its look (*>*, *sed -i*, *mv* and
  the like, with the file's name), so one that names no file, such as *make format*, does not.

The last 10 turns stay whole. From the first clearing on the model has *recall*, which shows
any cleared _turn_ as it was, images included, or finds a _text_ in all of them, with its turn,
its call and the lines around it. _call_ narrows either to the calls with that in their path or
command. A session that is not saved keeps the latest 16 MiB for that.

A clearing loses the provider's cache from the end of the digest on. It is made when the turns
that could have gone have cost one and a half times that loss by staying, and half the session's
length again would earn it back. That follows from the model's prices; for a local server, from
the time to read a request, so it is rare there. If the cache is cold anyway (it has expired, or
the model or the system prompt has changed), or the window is nearly full, it is made at once. When the
digest has itself cost twice what a summary does, a compaction replaces it.

Claude 5 binds its thinking to all that came before. After a clearing or a compaction the earlier
thinking is therefore left out, and later thinking is valid. The thinking of the running task
counts toward the loss, so a clearing tends to wait for the next message.

A read of 1 KiB or more whose lines the model can still see, unchanged, is answered in one line.

## Keeping the cache warm

Claude's cache lasts five minutes. During a long command, or while a user who can be asked is
attached, the loop renews it just before then, with a request that gets no reply. It stops
when the renewals of one pause have cost as much as a miss, which is after 50 minutes at the
usual prices, and before it would pass *--max-cost*. An idle session that is detached is never
renewed. The cost is in the session's totals. It needs the Messages protocol and a known price,
and does not work with a budget for thinking, which Claude 4.5 and older use.

## Compaction

When less than a reserve is left of the model's window and a clearing cannot help, the older
messages are replaced by a summary. The reserve is 16,384 tokens, and about 20,000 tokens of the
newest messages stay; each is at most a quarter of the window. Sizes are the
provider's own, with four bytes a token for what it has not yet counted.

The user's messages survive it word for word, newest first, and then skills and instructions, up
to a quarter of the window. The summary is asked for at the end of the conversation itself, so
that request reads the cache; if it would not fit, a shortened transcript is sent.

If the window is unknown, it compacts once the model has seen 200,000 tokens of
messages, and a notice says how to set the window. A request that overflows is
compacted and made again. After three compactions that bring no room the run fails.
The session file keeps every message, and a summary that fails changes nothing.

## The planner

With *--plan*, the model plans and then goes on, with no approval. First come up to two
requests without tools: an analysis, which may find that no plan is needed; and with
*plan_review*, a review if the analysis asks for one. If either fails, the run goes on
without a plan. Then the model may read and search, and writes the plan. Its numbered
steps, 15 at most, become the todo list.

## Plan mode

With *--permission-mode plan* the model explores and proposes, and nothing in the
workspace changes. The sandbox is *read-only* whatever it is set to, so commands need no
questions. Folders granted for writing can only be read, terminals take no typing, and
MCP tools must be marked read-only. Hosts that are allowed stay so.

Any answer but a one-line question is taken as the plan. The user approves it, as it is or
edited; sends it back with words; or rejects it, which ends the run in plan mode. Approval
leads to the mode from before, else the config's, else *ask*, and the same run goes on.

With nobody to ask, the plan is the answer and the status is 0, or 3 with *--until*, which
is not run. Continue the session with another *--permission-mode* to carry it out.

# TOOLS

*todo* op [tasks] [index] [status] [validation]
	The session's task list, which outlasts resume and compaction. _op_ is *set*,
	*update*, *view* or *clear*. _status_ is *pending*, *in_progress*, *done*,
	*failed* or *skipped*, and _validation_ says how it was checked. Other agents' forms,
	such as *TodoWrite* and *update_plan* with a whole list, work too. While tasks are open, a
	line about them is stored with each user message and with the last result of
	each reply, so the provider's cache stays good.

*spawn_agent* task [profile_id] [background] [resume] [max_iterations] [briefing] [system_prompt]
	Runs a child *agent-loop* with an empty context and todos of its own, for 40
	replies unless told otherwise. Up to eight run at once. A child is not saved
	and cannot spawn. It has its parent's hooks, asks its questions through it,
	and stops with it. Its replies, tokens and cost count against the parent's
	limits. It has its parent's profile unless the call names another, which can only
	take tools and access away. It plans only if its profile has *plan*. The last two
	parameters add to its task and its system prompt, and are accepted but not advertised, like
	other agents' spellings.

	Its report has its answer, the files that it edited, and its number. If it was stopped or
	died, the report has what it had said, and its last commands. With _resume_ and that number
	it goes on with all that it knew, on a new _task_ or the old one, with fresh limits. The
	last 32 are kept, until the loop ends or opens a session.

	With _background_ the call returns at once, and the report comes before a later request.
	_resume_ without a _task_ waits for it. So does the run, if the model answers first: no
	child outlasts its run. A change of the sandbox stops it, as does a new limit that it exceeds.

# OPTIONS

It takes the flag of every setting in *agent-config*(5). These are its own.

*--max-turns* _N_, *--max-tokens* _N_, *--max-cost* _USD_
	End a run with status 4 once it has had so many replies, used so many tokens
	(cached ones too), or cost so much. They are checked before each request, so
	the last one may go past the tokens or the cost. Subagents share the limits:
	they ask together only while each could cost as much as the dearest request so
	far. With *--max-cost*, a reply whose price is
	unknown ends the run with status 2, before its calls run.

*--until* _COMMAND_
	Each time the model stops, bash runs the command in the starting folder: confined
	like any tool, without a question or a time limit, and through the end hooks. While it
	fails, its output goes back to the model. So status 0 means that it passed after the
	model's last call, and _check_ in the *result* says so. After three failures with no call
	in between, the run fails with status 1. The model can change what the command runs, so
	keep a check that must not be weakened outside the workspace.

*--no-session*
	Store nothing. A session that is resumed is read and left as it is.

*--tools* _A_,_B_
	Offer only these, of all the stages' tools and its own.

*--profile* _NAME_, *AGENT_PROFILE*
	Use a profile. *default* changes nothing, and *explore* can only read, in
	its shell too.

*--plan*
	Plan before each task.

*--schema* _FILE_
	The answer must be a JSON value that fits this JSON Schema. The model is told
	what is wrong with it up to three times; then the run fails, with no answer.

	These keywords are checked: *type*, *const*, *enum*, *minimum*, *maximum*,
	*exclusiveMinimum*, *exclusiveMaximum*, *multipleOf*, *minLength*,
	*maxLength*, *pattern* (as in *jq*(1)), *items*, *prefixItems*, *minItems*,
	*maxItems*, *uniqueItems*, *contains*, *minContains*, *maxContains*,
	*properties*, *patternProperties*, *additionalProperties*, *propertyNames*,
	*required*, *minProperties*, *maxProperties*, *dependentRequired*,
	*dependentSchemas*, *dependencies*, *unevaluatedProperties*,
	*unevaluatedItems*, *allOf*, *anyOf*, *oneOf*, *not*,
	*if*, *then*, *else*, and *$ref* to a place in the same file.
	Annotations such as *title*, *format* and *x-*_NAME_ are shown
	to the model and not checked. Any other keyword is an error.

# SETTINGS

*max_turns*, *max_tokens*, *max_cost*, *until*, *profile*, *plan*, *schema*
	As the flags. There is no limit by default.

*save*
	False is *--no-session*.

*clear_context*
	False makes no more clearings, and repeats every read. Also *AGENT_CLEAR_CONTEXT*.

*keep_cache*
	False never renews the cache.

*auto_compact*
	False leaves compaction to the *compact* command.

*plan_review*
	Let the planner review a task that it finds risky. Off by default.

*subagent_timeout*
	The seconds that a child may take, not counting open questions: 300, or 0 for
	no limit.

*subagent_reasoning*
	A child that only reasons is stopped after so many *seconds* (60) or
	*characters* (12,000); 0 for no limit. Raise them for a model that thinks hard.

*profiles*
	Profiles by name, each with any of *description*, *model*, *thinking*,
	*prompt*, *tools*, *sandbox*, *plan* and *plan_review*. The _prompt_ is added
	to the system prompt, and stages see it as *profile_prompt*. The model is told
	of those with a _description_, to choose subagents by.

	A profile overrides the config files; variables and flags override it. Only
	the user's config defines profiles. A trusted project may choose one, which
	then can only narrow _tools_ and _sandbox_.

```
profiles:
  review:
    description: Reviews a change, and can run the tests
    tools: [read, grep, find, ls, bash]
    sandbox: read-only
```

*stages*
	Commands that replace the *stream*, *tool*, *session*, *hook* or *mcp* stage, each a
	list of words: *stages: {tool: [ssh, host, agent-tool]}*.

*stage_timeout* (60)
	A replaced stage that answers pings, as *agent-tool* does, is pinged after so
	many seconds of silence during a run, and killed after as many more; 0 for never.

# SIGNALS

SIGINT, SIGTERM and SIGHUP cancel the run and end the loop, as does a closed stdout.
A loop that has detached, or was configured to _linger_, takes SIGHUP and a closed
stdout as *detach*.

# EXIT STATUS

That of the last run: 0 done, 1 failed, 2 usage or config, 3 refused by policy, 4 a
limit, 130 cancelled. After a signal, 128 and its number.

# SEE ALSO

*agent*(1), *agent-protocol*(7), *agent-config*(5)
