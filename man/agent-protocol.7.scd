agent-protocol(7)

# NAME

agent-protocol - the records that the agent's programs exchange

# DESCRIPTION

One vocabulary serves pipes, sockets and session files. A record is one line of
UTF-8 JSON, an object with a *type*, of at most 64 MiB and 128 levels. Lines end
at LF only; U+2028 and U+2029 are written escaped. Readers ignore fields and
types that they do not know. Below, a field in brackets is optional.

Run alone, *agent-hook*, *agent-tool* and *agent-session append* pass on the
records that are not theirs, so this is a whole agent:

```
{ agent-tool list; echo '{"type":"user","text":"make the tests pass"}'; } >talk
while agent-stream <talk | agent-hook | agent-tool | agent-hook >step; cat step >>talk
      grep -q '"type":"tool_result"' step; do :; done
```

# THE CONVERSATION

*system* text [name]
	Part of the system prompt. Parts are joined in the order in which they first
	came. A later part with the same _name_ replaces the earlier.

*tool* name description parameters [source] [read_only] [parallel] [prefix]
	A tool, with a JSON Schema. A later one of the same name replaces it.
	_source_ is *builtin*, *plugin:*_NAME_ or the like. Calls whose names start
	with _prefix_ go to the same stage. Calls may overlap if _read_only_ or
	_parallel_ is true, or if _parallel_ names a parameter that they set to true.

*user* text [images] [typed] [environment] [id] [run]
	_images_ is a list of *{media_type, data}*, in base64. _typed_ is what the
	user typed, where _text_ is its expansion. The messages of one run have the
	same _run_, which also names its checkpoints. _environment_ is a text that only
	the model gets, before _text_.

*assistant* content model stop usage [reasoning_tokens] [api] [cost_usd] [continues] [refusal] [left_out]
	_content_ is a list of blocks: *{type:"text", text}*,
	*{type:"thinking", text}* and *{type:"tool_call", id, name, input}*, with
	whatever else the vendor needs sent back. _stop_ is *end*, *tool_use*,
	*length*, *refusal*, *error* or *cancelled*. _usage_ is
	*{input, output, cache_read, cache_write}*, where _input_ leaves out the
	cache. _reasoning_tokens_ is the part of _output_ that was thinking, if the
	vendor tells. _cost_usd_ is absent when the price is unknown. With
	_continues_ true, the vendor paused the reply and wants to be asked again.
	_refusal_ is its reason for refusing. _left_out_ lists *images* or *thinking*,
	which the provider refused: later requests to that model leave out what came before.

*tool_result* id name is_error content [images] [details]
	_details_ is not sent to the model. It may hold _exit_code_, _duration_ms_,
	_diff_ (unified), _seen_ (as in the record of that name), _spill_ (a file with the whole output), _hosts_ (those that grants have newly let tools reach), _left_jobs_ (true
	if something still runs) and _blocked_ (true if policy refused the call). If
	that was because nobody could be asked, _needs_ is the flag that would allow it.

*compaction* summary kept reason state
	The summary stands for all messages but the last _kept_ before this record.
	The messages are *user*, *assistant* and *tool_result*; summaries do not
	count. _reason_ is *threshold*, *overflow*, *cost* or *manual*. _state_ carries over
	what the dropped records held: _name_, _todos_, _usage_ and _cost_usd_.
	It may have the members of a *clearing* too, and the _model_, _usage_ and
	_cost_usd_ of its own request.

*clearing* kept records state [summary] [turns] [settled] [settled_before] [recall] [details]
	The model sees the _summary_, then the messages in _records_, then the last
	_kept_ messages before this record. _turns_ replies came before those. The
	next clearing will start with the first _settled_ records, as this one does
	with _settled_before_, so those places get cache marks. With _recall_, that
	tool is offered. _details.seen_ carries over the results'. _freed_ is in
	tokens, and _cold_ is true if the cache was lost anyway. With _forgot_,
	some instructions found no room. Clients get it
	without _records_ and _details_.

*warming* total
	The _usage_ and _cost_usd_ of all the session's renewals of the cache so far.

*rewind* undone state [drop] [clear] [records]
	Messages were undone or redone. Forget the last _drop_ messages or, with
	_clear_, all of them and the summary; then take each of _records_ as if it
	were a line of its own. It is found only in session files: the session
	stage's answers have it applied. See *agent-session*(5).

Sessions store the messages, *compaction*, *clearing*, *rewind*, *warming*, *name*, *todos*,
*settings* and *audit* (see *agent-session*(5)), each with a _time_ added. A session file is valid input to *agent-stream*. The system prompt and the tools
are not stored: they are built again, byte for byte, from the same files.

## What people are shown

Every front end shows a *user* record as it was _typed_, or else its _text_ without
the blocks from *<environment>*, at the start of a line, to *</environment>*: those
are for the model alone. So is a *tool_result*'s _reminder_, which repeats the end
of its _content_. Nothing else in a result is hidden.

The calls of a reply whose _stop_ is *error* or *cancelled* never ran, and are not
shown. A session's totals are the _usage_ and _cost_usd_ of the last compaction's or clearing's
_state_, of the last *warming*, of each reply and *user* record in the live context, and of the _details_ of each result of
*spawn_agent* there.

# LIVE RECORDS

These are never stored.

*text_delta* text, *thinking_delta* text
	The reply so far.

*call_delta* name [path] lines bytes
	How much of a call the model has written so far.

*tool_call* id name input [private] [note] [room] [check]
	One for each call, after a complete *assistant*, so that half a reply never
	runs. *agent-hook* sets _private_ where an end hook will see the result: the
	tool then sends no deltas, keeps no spill file, and repeats _input_ in its
	result. The result's content opens with _note_. _room_ is how many bytes of
	output fit the model's window. With _check_ it is the command of
	*--until*, which runs whether or not *bash* is on offer. The loop's own calls have an _id_
	that starts with *loop\_*; their *tool_result* is shown, and not stored.

*tool_start* id, *tool_delta* id text
	A call has begun to run, and its output so far.

*retry* kind message [attempt] [delay_ms]
	The request is being made again, and the deltas so far are void.

*error* kind message
	A failure. _kind_ is *usage* or *config* (exit status 2), *policy* (3),
	*limit* (4), *cancelled* (130), or one of *io*, *not_found*, *input*,
	*too_big*, *busy*, *timeout*, *stage*, *network*, *provider*, *auth*,
	*quota*, *rate_limit* and *overflow* (1).

*notice* level message [greeting]
	Something for the user to read. _level_ is *info* or *warning*. With
	_greeting_ it is only for the first screen of a session.

*question* id kind title [call_id] [tool] [input] [detail] [reason] [always] [wider] [mode]
	A stage needs permission, and its timeouts pause. _kind_ is *tool*, *read*, *write*, *git_hooks*,
	*host*, *registries*, *ssh*, *gpg*, *unconfined* or, from the loop, *plan*;
	_detail_ is the exact command or diff. An _id_ is unique
	among stages. _reason_ is why it is asked, and _always_ says in words what
	such an answer would cover; without it, that is not on offer. _wider_ says what
	an answer with _wider_ true would allow for good, and _mode_ offers a permission mode
	to change to. A job's question has no _call_id_, and may
	come between runs. Sent only if
	*configure* said _can_ask_.

*answer* id decision [always] [wider] [mode] [text]
	_decision_ is *allow* or *deny*. Each of the next three, if true, takes up that offer.
	With *deny*, _text_ becomes the user's next message; with *allow*, it replaces a plan.

*result* subtype is_error status result session_id model finish_reason num_turns duration_ms usage total_cost_usd [refusals] [check] [open_todos] [plan] [error] [structured_output]
	The last record of every run. _result_ is the answer, and _status_ the exit
	status. _subtype_ is *success*, *error_during_execution*,
	*error_max_turns*, *error_max_tokens*, *error_max_budget_usd*,
	*error_max_output_tokens* (the answer is cut off), *error_max_reasoning* (a
	subagent's), *error_needs_approval* (nobody could be asked about the last call),
	*error_no_progress*, *error_check_failed* (by *--until* or an end hook) or
	*cancelled*. With *--until*, _check_ is *{command, passed, runs, [exit_code]}*.
	_open_todos_ counts those that the model left. _plan_ is true if the answer is
	one, from plan mode. _refusals_ lists the calls that policy refused, as
	*{id, name, [subject], reason, [needs]}*.
	_total_cost_usd_ is null when a price is unknown. _error_ is
	*{kind, message}*. With *--schema*, _structured_output_ is the answer as JSON.

# STAGES

*agent-loop* starts each stage with pipes for stdin and stdout. A stage handles
its input in order, and leaves when that ends. Any program that keeps to this
section can replace one: see *stages* in *agent-config*(5).

*configure* version cwd workspace project can_ask settings [flags] [session_id]
	A stage's first record, which it does not pass on. _version_ is 1. Without
	_settings_, the stage reads the config files and puts _flags_ on top. It may
	come again between runs, and then replaces the first. _cwd_ is the starting
	folder; the stage finds the other two of *FOLDERS* in *agent-config*(5) if they
	are missing, and takes a _workspace_ without _cwd_ for the starting folder.

	The stage answers with what it offers, as *system*, *tool* and *command*
	records, and then *ready*. If it cannot work it sends *error* and exits.

*secrets* secrets
	_secrets_ maps a variable's name, or another source, to a provider's key. Only
	the stream stage inherits the key variables. The tool stage gets the keys, to
	mask them, as _secrets_ in *configure*; the hook and MCP stages get those
	variables that the settings name. If its *configure* had _tell_secrets_, the
	stream stage sends this record before *ready*, or for a key command before the
	first reply, and the loop passes it to the tool stage. A replaced stage is sent no key.

*command* name description [hint] [expands] [invoked_alone] [path] [source]
	From a stage, a slash command that it serves; _path_ is a skill's file.
	_source_ is as for *tool*. With _expands_, a *user* text
	that starts with it is the stage's to *expand*; with _invoked_alone_ too, a
	client sends *invoke* for the name alone.

*cancel*
	Stop now. Whatever was asked still gets its one closing record.

*ping* [masks]
	Answered at once by *pong*; with _masks_, after any new *mask* records.
	Sent only to a stage whose *ready* has _pings_ true.

*mask* name length lead spaced start end sha256
	A secret to mask, by its hashes alone. The tool and MCP stages send those that they
	find, and the supervisor passes all that it knows to the tool, hook and MCP stages,
	and masks what the other stages send. Clients and sessions never get one.

A stage may send *notice* at any time. The order of a call is: store the reply,
start hook, tool, end hook, store the result.

## The stream stage

It keeps the conversation that it is sent, so the supervisor sends only what is
new. After *configure* it keeps a reply only when that is sent back to it. Alone,
it also asks the model at the end of its input if the conversation awaits a reply.

*ready* [model] [context_window] [learns] [thinking]
	_context_window_ is absent if it is unknown; _learns_ is then true if the
	server has yet to be asked.

*learn*
	Ask the server now. Answered by *learnt*, with _context_window_ if it said.

*warm*
	Open the connection to the provider now. It has no answer.

*find_key*
	Run the key command now, so that an attachment can be masked. Answered by
	*key_found*, after any *secrets*.

*reset* [keep]
	Forget the messages, the system prompt and the tools; with _keep_ *"prompt"*, only
	the messages.

*request* id [model] [thinking] [deltas] [aside] [summary] [system] [text] [first] [transcript]
	Ask the model. The answer is deltas (unless _deltas_ is false) and *retry*;
	then *error* if it failed; *assistant*, unless it failed before the reply
	began; each *tool_call*; and *done* with the same _id_ and, if it has been
	learnt, _context_window_. An error *tool_result* takes the place of a
	*tool_call* whose arguments do not parse. Before it asks a model of the setting *fallback*, the
	stage sends *fallback* with that _model_; and with none, when it goes back to the session's.

	A request marked _aside_ leaves the history alone and allows no calls. Saying so
	misses the cache, so with _as_usual_ they are only dropped, and the reply
	has _calls_dropped_. It
	sends the _first_ so many messages (by default all; a summary goes too and
	does not count), then _text_, with _system_ for the system prompt. With
	_transcript_, those messages go as one text, cut to about that many tokens.
	One marked _summary_ goes to *summary_model*, if that is set.

	*ready*, *learnt* and *done* may have _cache_: the prices to _read_ and _write_
	a token and of _output_, in any one unit; the _seconds_ that an entry lasts, or
	0; whether the stage _keeps_ it on request; and whether the model
	_binds_thinking_. Without that the loop never clears. A reply's _prompt_ is a
	hash of the system prompt and the tools.

*keep_cache* first
	Renew the cache of a request with the _first_ so many messages. Answered by
	*cache_kept*, with _usage_ and _cost_usd_ unless it failed.

*list_models*
	Answered by *models* with a list _models_ of *{id, [context_window]}*, and
	_error_ if the provider could not be asked.

## The tool stage

It announces the system prompt, the built-in tools, and skills and templates as
commands. Each *tool_call* gets exactly one *tool_result*. Calls may overlap and
results come in any order, but the outcome is that of running them as they came.

*seen* seen
	The model has seen these files: a list of *{path, hash, [first], [last]}*, the
	last two being lines. When a session is opened, the supervisor sends one for
	each result in its context that has _details.seen_. Another _session_id_ voids them.

*preview* id name input
	Sent only if *ready* has _previews_ true. Answered by *previewed* with the same
	_id_ and, if the call would change files and they may be shown, the diff as _text_.
	Nothing is run. The supervisor relays both for the hook stage, and tells it
	so with _previews_ in *configure*.

*forgotten*
	Earlier results may have left the model's view, so a folder's instructions are to
	be given again.

*get_bearings*
	Sent only if *ready* has _bearings_ true. Answered by *bearings*, whose _text_ is
	lines of _Label_: _facts_, and whose _ended_ tells of jobs that have ended.

*expand* text [remote] [keyboard]
	Answered by *expanded* with _text_ and _images_: skills, templates and
	*@*_file_ filled in. If that failed it has _error_, a message, instead.

*checkpoint* action [run] [runs] [apply] [keep] [last]
	Sent only if *ready* has _checkpoints_ true, and while no call is under way.
	Answered by *checkpointed*, which has _error_ and _kind_ if it failed.

	*begin* and *end* stand around that _run_, and the sandbox records the changes of every
	tool stage with the same _session_id_. *watch* and *unwatch* stand around calls that it
	cannot see, which is all of them if the answer to *begin* has _blind_. *undo* and *redo*
	work out what would take the files of the _run_, or _runs_, back or forward and, with
	_apply_, do it. Their answer has _found_, false if there is no checkpoint; the _count_ of
	paths that change; those and what stays as lines, in _text_ and _left_; and _partial_, if
	some of the changes stay. If files have changed since, then without _keep_ it has only
	_conflicts_, and nothing is done. For *diff*, _text_ is a patch of all the _runs_ together
	or, with _last_, of the newest that has one. For *list*, _files_ has each one's paths.

	*files*, and *end* with _files_ true, give _files_ of *{path, change, area,
	added, removed}* for the runs together. *export* makes the folder _into_, a copy of the workspace
	under _$XDG_DATA_HOME/agent_, as it was before them. A client may send the supervisor
	*diff*, *files* and *export*.

## The hook stage

It is started only if a hook, a permission rule or a plugin is set. Its *ready*
lists the _events_ that it wants, and its _plugins_ as *{name, path, grants,
events}*, where _grants_ holds the settings that allow something. It answers a *tool_call* with that call, perhaps
rewritten, or with a *tool_result*; and a *tool_result* with one. A result from
this stage is final.

*hook* id event subject arguments
	Any other event. Answered by *verdict* with the same _id_, a _decision_ of
	*allow* or *block*, and perhaps _reason_ and new _arguments_. _broken_ is true if
	the block is for a hook that failed. A *notification* has no answer.

*invoke* name text
	Run a command that the stage announced. Answered by *invoked*, after any
	*notice* or *user* records. It has _error_, also sent as a notice, on failure.

For its plugins it may also send, at any time, a *user* message with _from_, a
named *system* part, or a *tool_call* with _from_, which has passed the hooks:
its result goes back to this stage and is not stored.

## The MCP stage

It is started only if an MCP server is set, and announces *mcp_search* and
*mcp_call*. Every program reads a *tool_call* of the second, whose input is
*{server, tool, arguments}*, as a call of *mcp\_\_*_server_*\_\_*_tool_ with those
arguments. Each call gets exactly one *tool_result*. It also answers *expand*, for
its command *mcp*.

## The session stage

*open* mode [id] [from] [before] [back] [path]
	_mode_ is *new*; *continue*, the folder's last session, the workspace's, or a new one;
	*resume*, the session _id_; *create*, that one or else a new one of that
	_id_; *fork*, a copy of the session _from_, named _id_ if that is given,
	which stops _before_ its Nth *user* record; or *import*, a copy of the file
	at _path_. The answer is *session*, the records of the live context in the
	order of the file, and *opened*. On failure it is *error* and *opened* with
	_failed_ true, and the session that was open stays so. A new session has no
	file until it has a record.

	The context ends with the latest *name* and *todos*, however old they are.
	Damage is told of in *notice* records. A session that another process has
	open is an error of the kind *busy*; opening the open one again is not.

	The _mode_ *rewind* takes the open session to just _before_ its Nth *user*
	record, or _back_ by so many of them. Until another message is stored, a
	greater _before_ or a negative _back_ brings undone messages back.

*session* version id cwd time [parent_id] [audited] [name] [path] [created]
	Line 1 of a session file. _path_ and _created_ are added in the answer to
	*open*.

*name* name
	Names the session.

*settings* settings
	What was chosen for the session: see *agent-loop*(1). The latest is in force, undone
	or not, and is the _settings_ of the *session* that answers *open*. Clients are not
	sent it.

*history* [id]
	Answered by *past* with each stored _record_ of that session or the open
	one, compacted or not, and then *history_end*, which follows an *error* too.
	Undone messages are left out.

*prompts*
	Answered by *prompts*, with the _runs_ in force, the _last_ of them, and the
	_next_, which a redo would bring back. Each of those two, if there is one, is
	*{[run], turns, text, tools}*: its number of *user* records, the first as it was
	typed, and the names of the tools that it called. _all_ has such an object for
	each prompt in force.

*list_sessions* [all] [prefix]
	Answered by *sessions*, with a list _sessions_ of
	*{id, cwd, time, updated, title, path, [name], [parent_id]}*, the newest first:
	the workspace's, or _all_; with _prefix_, those whose id starts so.

Each record of a kind that sessions store is answered by *stored* once it is in
the file, or by *error*.

# THE SUPERVISOR

*agent-loop* takes commands and gives events, on stdio and on its socket. Every
client gets every event, but the answers to *history*, *list_sessions* and
*list_models* go to the one that asked. At the end of stdin it finishes its work
and leaves.

## Commands

*cancel*, *answer*, *detach* and *quit* act at once. *name*, *sync*, *history* and the
lists wait only for the session to be open. The rest take effect in the order in
which they came: *user* and *set* before the next request, and the others between
runs. A command that fails is answered by *error*.

*configure* [workspace] [can_ask] [flags] [settings] [open] [deltas] [mute] [linger] [once] [bare] [chosen]
	Optional, and first. _open_ has the fields of the *open* record, and perhaps a
	_name_ for the session. With _deltas_ false, none are sent; the stages are
	told so too. _mute_ lists types of event that stdio is not sent, but for a reply with _sources_. With _linger_,
	the loss of stdio is a *detach*. With _once_, the loop leaves when it has had a
	run and nothing is queued, without waiting for the end of stdin. If the settings
	are bad, the answer is *error* and *result*, and the loop exits. A child's
	has _parent_, the id of its call, a _briefing_ for its system prompt, and perhaps a _worktree_ to
	work in; *past* records follow
	if it is continued. With _bare_,
	only the session and tool stages start, which is enough for *undo*. The _flags_
	outrank the session's own settings or, with the object _chosen_, only those that
	are its keys.

*user* text [images] [literal] [id] [plan] [remote] [keyboard] [after]
	Starts a run, or steers the one under way. _literal_ is appended to the text
	and never expanded. With _remote_ true, *@*_file_ must lie in the workspace.
	_keyboard_ says that a person typed it, and is passed on in *expand*.
	A message whose _id_ is among the last 256 that were taken is dropped. With
	_plan_ true it waits for a run of its own, which is planned; false turns the
	planner off for it. With _after_ true it waits for the run under way to end, and
	later messages may overtake it.

*tell* text [typed]
	Store _text_, with known secrets masked, as a *user* record _from_ *shell*. It starts
	no run; during one, it joins the next request.

*list_jobs*, *stop_job* id
	Passed at once to the tool stage. The first is answered by *jobs*, with a list
	_jobs_ of *{id, command}*: what calls have left running. The second sends a job
	SIGTERM, or SIGKILL if it is repeated, and is answered by a *notice*.

*warm*
	If the loop is idle, the stream stage may open its connection now.

*cancel*, *answer*, *open*, *name*, *invoke*, *history*, *list_sessions*, *list_models*
	As above.

*withdraw*
	At once, take back this client's messages that are still queued. Answered by
	*withdrawn*, with their _texts_, and the _ids_ of those that have one.

*list_tools*
	Answered by *tools*, with a list _tools_ of the whole *tool* records behind the
	last *catalog*.

*context*
	Answered by *context*: _context_tokens_, _context_window_, the tokens of its
	_parts_ by name, _cleared_turns_, the session's _usage_, _cost_usd_ and
	_warming_usd_, and the _tokens_ and _cause_ of the cache's last _miss_.

*compact* [text]
	Compact now; _text_ says what the summary should dwell on.

*summarize* from [text]
	Summarize the conversation from the user's message _from_ on, which is quoted,
	and store nothing. Answered by *summary*, with its _text_ unless that failed.
	The next *user* record that is stored carries its _usage_ and _cost_usd_.

*set* settings
	Change settings such as _model_ and _thinking_ for this process; some stay
	with the session (*agent-loop*(1)). Null unsets one.

*reload*
	Read the config, the context files and the skills again.

*undo* action [yes] [keep] [all] [prompts] [only]
	_action_ is *undo*, *redo* or *diff*, and the rest are the options of
	*agent-undo*(1). Without _yes_, a change of files is first put as a *question* of
	the kind *undo*, with the changes in _detail_. If the conversation has moved,
	*session* comes, as after *open*. A *notice* or an *error* tells the outcome, and
	*undone* comes last. _prompts_ is how many to undo, and _only_ is *files* or
	*conversation*. The action *list* is answered by *prompts*, whose _prompts_ are
	*{text, [run], files}*, the oldest first.

*sync*
	Answered by *session*, *catalog* and *status*, then what the run under way
	has sent but not yet stored, open questions included, and *synced*. Any
	*todos* come after *status*, and of a call's output only the last 64 KiB. To
	attach, send *history* and *sync* together, and ignore the events that come
	before *history_end*: nothing is then missed, or seen twice.

	*synced* has the _change_ of *agent-ps*(1), if there is any. A client on the socket that
	shuts down its own side is closed once the loop is idle.

*detach*
	Go on without stdio, and leave once idle with no client. From a client on the
	socket, it only closes that connection.

*quit*
	Cancel and leave.

## Events

The messages, once they are stored, all live records, *name*, *invoked* and these.
A question is closed for every client by an *answer*, whoever gave it. A *user* with
_from_ is a plugin's or the loop's own.

*session*
	A session has been opened.

*catalog* tools commands [plugins] [pending]
	The *tool* and *command* records now in force, without parameters, and the
	_plugins_ of the hook stage's *ready*. One that answers *sync* before the stages
	are ready is _pending_, and another follows.

*status* phase model [fallback] [thinking] [profile] [access] context_tokens [context_window] usage cost_usd queued [name]
	_phase_ is *idle*, *waiting* (for the model), *tools* or *compacting*.
	_fallback_ is the model that is being asked in place of the session's.
	_usage_ and _cost_usd_ are the session's totals; _queued_ lists the texts
	that wait to be sent. _access_ has those that are set of *sandbox*, *tools*,
	*permission_mode* and the *allow_* settings.

*compaction*
	With _before_ and _after_, the numbers of messages.

*diff* text
	What the last prompt changed in the workspace, as a unified diff.

*undone* action [failed] [partial] [text]
	An *undo* command has ended. _text_ is the prompt that was undone, as typed.
	With _partial_, some of its changes could not be moved.

*todos* tasks
	The whole list, of *{text, status, [validation]}*.

*planning* phase label, *plan* text
	The planner's progress: _phase_ is 1, 2 or 3. The plan follows the *assistant*
	that stores it, which has _plan_ true.

*connection* state [delay_ms]
	Only from *agent-serve --connect*, which stands in for the loop. _state_ is
	*connected*, or *reconnecting* after _delay_ms_.

*subagent* id record
	An event of the child that the call _id_ started, or waits for. Its questions come as the
	loop's own. The report of a child in the background is the result of a call that the loop
	makes, and is then stored as a *user* record, with its _usage_ and _cost_usd_.

*need* usage total_cost_usd
	From a child, or a loop whose *configure* had _metered_: before each request, with what its run has spent. It waits
	for the command *proceed*, by which its parent keeps all within one set of limits.

# SEE ALSO

*agent*(1), *agent-loop*(1), *agent-config*(5)
