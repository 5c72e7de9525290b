agent-serve(1)

# NAME

agent-serve - the agent over REST and WebSocket, or in an editor

# SYNOPSIS

*agent-serve* [*--port* _N_] [_OPTION_]...++
*agent-serve* *--connect* _URL_++
*agent-serve* *--acp* [_OPTION_]...

# DESCRIPTION

*agent-serve* serves the sessions of the current folder, and prints its address.
They are the files of *agent-session*(1), so they outlast it, and *agent* can open
them too. Each session in use has an *agent-loop*(1); if another program runs that
loop, the server joins it. A run goes on when its clients leave. On SIGINT, SIGTERM
or SIGHUP the server cancels its runs and ends; a client that was waiting for one is
told why, and exits with 1.

```
agent-serve --port 8000 &
agent --server http://localhost:8000 -p 'make the tests pass'
curl -s localhost:8000/sessions | jq -r '.[].preview'
```

## Access

It listens on loopback. A program of the same user needs no token there, unless it
sends *Origin* or *Sec-Fetch-Site* as a browser does. All others send
*Authorization: Bearer* _TOKEN_; a browser's WebSocket, which cannot, may use
*?api_token=*. A foreign *Origin* is always refused, as is a *Host* that is not
loopback without *--allow-remote*. Tools cannot reach the port.

The token is *AGENT_SERVER_TOKEN*, or the word in *server_token_file*. Without
either, the server keeps one in *$XDG_STATE_HOME/agent/serve/token*. It speaks no
TLS: between machines, use *ssh -L* or a proxy that does. The client takes
*https://* addresses, and checks them against the system's certificates.

A client may choose *thinking*, *plan*, *plan_review* and *auto_compact*; *model*,
unless that would decide which vendor gets the key; a *profile* that has no more tools
or access than the server's own settings; *tools* and the *max_* limits of a run,
unless the server sets them; *--sandbox read-only*; and a stricter *--permission-mode*, or
the server's own value of those two. Any other setting is refused. The choices are the
session's, for all of its clients, and those about tools hold from its next run. The profile is kept (one that has
left the config gives way to *explore*); the rest last until a
client has the session to itself again.

A session that another program runs is served only while its tools have no more access
than the server's would, and a client may choose only its model, thinking, planning and
compaction.

In a client's message, *@*_file_ names a file of the server's, and one that lies outside
its folder is refused.

# THE CLIENT

*agent --server* _URL_ runs *agent-serve --connect* _URL_ in the place of
*agent-loop*. It takes the commands and gives the events of *agent-protocol*(7),
and adds *connection*. The workspace, the config and the key are the server's.

If the first connection fails, so does the client. After that it tries again in 1
second, then 2, 4 and so on up to 30; three missed heartbeats count as a drop. What
is sent meanwhile waits. With nobody to ask, as under *-p*, it denies the questions
of its own run, and gives up after some three minutes without a server.

The server keeps a client's place for ten minutes, or 8 MiB, so that no command or
event is lost or repeated. Past that, or after a restart, the client catches up from
the stored messages, and sends again those of its own that are not among them. A run
that the restart broke off ends with an error; a *result* that was missed is rebuilt
from those messages, without _model_ and _duration_ms_.

# REST

Answers are JSON, and a failure is *{detail}*. A body may hold 10 MiB.

*GET /health*
	*{status: "ok"}*.

*GET /agents/profiles*
	*[{id, name, description, llm_backend, model, planning_enabled, tools}]*.

*GET /agents/tools*
	*[{name, description, parameters}]*.

*POST /sessions* {[profile_id]}
	201 and *{session_id, profile_id, created_at}*; 404 for an unknown profile.

*GET /sessions*
	*[{session_id, profile_id, name, pinned, created_at, last_active, message_count,
	preview}]*, the pinned first and then the latest. After the first time, only
	the sessions that have changed are read.

*GET /sessions/*_ID_
	The first six of those, _context_token_count_, _max_context_tokens_ (null if
	unknown) and _messages_. A message is *{role, content, created_at}*. A *user* may
	have _id_ and _images_; an *assistant* _thinking_, _tool_calls_ as
	*{id, name, arguments}*, _is_plan_ or, at the end of a run, _elapsed_seconds_,
	_tool_call_count_ and _token_count_; a *tool* has _tool_call_id_, _name_ and
	_success_. A *system* message is the loop's own, or a summary with _is_compression_.

*GET /sessions/*_ID_*/context*
	The _messages_ that the model sees, a summary with _is_summary_ first.

*GET /sessions/*_ID_*/todos*
	*{tasks: [{index, text, status, validation}]}*.

*GET /sessions/*_ID_*/export*
	As *agent-session export*, with *?format=* *html*, *markdown* or *jsonl*.

*POST /sessions/*_ID_*/files*
	Upload a file, as *curl -F file=@*_NAME_ does, or as the body with *?name=*. 201
	and *{name, path, size}*. It goes in *$XDG_CACHE_HOME/agent/uploads/*_ID_*/*, which
	only that session's tools can read, and replaces nothing.

*POST /sessions/*_ID_*/generate-name*
	Have the model name the session: *{name}*.

*POST /sessions/*_ID_*/pin* {pinned}
	Pin it, or not.

*DELETE /sessions/*_ID_
	Remove it and its uploads, and end its loop with all that this started. 409 if
	another program has it open.

# FRAMES

On the WebSocket */ws/sessions/*_ID_ each frame is a JSON object with a *type*;
ignore those that you do not know. It closes with 4004 if there is no such session,
1001 when the server stops, and 1011 if the loop fails. A client that is 4 MiB behind
is dropped.

## From the client

*message* content [id] [images] [files] [plan]
	Starts a run; during one, it is an error. One whose _id_ is stored or under way
	is not run again, even after a restart. _images_ is up to 10, of 5 MB each, in
	base64. _files_ is a list of *{path}*, each an upload of this session; the paths
	are appended to the text.

*stop*, *compact*
	Cancel the run, subagents included; compact the context.

*permission_response* id decision [always]
	_decision_ is *allow* or *deny*.

## From the server

*session_sync*
	The first frame, heartbeats aside, if the session is idle. Load the history now.

*stream_start* [truncated]
	A run has begun: discard what you have drawn of it. To a client that connects
	in mid-run, and after a request has failed half way, it comes again with the run
	so far. _truncated_ says that this was over 2 MiB, and has lost its start.

*stream_delta* delta, *thinking_delta* delta, *thinking_end*, *turn_thinking* thinking
	The reply and its reasoning; the last is a whole block, such as a subagent's.

*tool_started* call_id tool args, *tool_call* call_id tool args result success metadata
	A call and its outcome. _metadata_ is the result's _details_, and _step_text_
	for a todo's update.

*planning_status* phase label, *plan_ready* plan, *todo_updated* tasks
	The planner, and the session's whole todo list.

*permission_request* id kind title [tool] [args] [call_id] [detail] [reason] [always]
	A *question*, which waits for any client, and is put to each that connects.
	*permission_resolved*, with _id_ and _decision_, closes it.

*compression_started*, *context_compressed* messages_before messages_after summary
	A compaction.

*stream_end* content context_tokens max_context_tokens elapsed_seconds tool_call_count token_count message_index is_error
	The run is over; *stream_stopped* if it was cancelled.

*message_ack* id duplicate
	A message that has an id was taken, now or earlier.

*error* kind message, *notice*, *retry*, *model_info* model, *heartbeat*
	The first three are as in *agent-protocol*(7).

*turn_thinking* and the frames of tools and of the planner have _is_subagent_ and, if
that is true, _parent_call_id_.

## Records

*/ws/records?seat=*_SEAT_ is for *--connect*. _SEAT_ is an id that the client picks.
A message is the line *{"type":"tape","count":*_N_*}* and then records, one a line;
_N_ is how many bytes of records its sender has taken. To resume, connect with
*&count=*_N_. The server speaks first, and adds _resumed_ and _heartbeat_ms_ to that
line. The first command is *configure*, whose _since_ is how many messages the client
has. Each opening ends with *position*, whose _messages_ is how many there are.
*finish* stands for the end of stdin, and *finished* for that of stdout.

# EDITORS

With *--acp* it speaks version 1 of the Agent Client Protocol on stdio, and opens no
port. Give your editor that command as an external agent, with any flags of ours. It
has been run against the protocol's TypeScript SDK and schema, and in no real editor.

With no model, or a key that is refused, a request fails with -32000. The one auth method is
*agent init*: an editor that can run it in a terminal does so by adding *--init* to the command.

Methods: *initialize*, *authenticate*, and *session/* *new*, *load*, *resume*, *list*, *close*,
*prompt*, *cancel*, *set_title*, *set_mode* and *set_config_option*. Each session has
its own loop, in the editor's _cwd_. Its _additionalDirectories_ are added to
*allow_write*, and its _mcpServers_, on stdio or HTTP, to *mcp*. The model and the key
come from the config, as for *agent*(1); a project's own files wait for *agent trust*.

A prompt may hold text, images, links and embedded files. It may start with
*/compact*, */plan*, or the command of a skill, a template or a plugin. */plan* _TASK_
turns plan mode on, and the plan comes as a question. The modes are
the profiles; the options are the profile, the model, the thinking level and
*permission_mode*.

Replies, reasoning, tool calls and their output stream as updates, a subagent's calls
among them. A change comes as a diff for each hunk, the todo list as the plan, and a
question as *session/request_permission*; anything but an offered yes is a no. Tools
stay confined, and work on the files on disk: they use neither the editor's unsaved
buffers nor its terminals.

# OPTIONS

It takes the flag of every setting in *agent-config*(5), for all of its sessions.

*--port* _N_, *--host* _ADDRESS_
	Where to listen: 8000, or with 0 any free port, on 127.0.0.1.

*--allow-remote*
	Let that be other than loopback. Every client then needs the token.

*--heartbeat* _SECONDS_
	Break a WebSocket's silence this often; 20.

*--idle* _SECONDS_
	End a session's loop, with its background jobs and terminals, once it has had no
	run and no client for so long; 600.

*--connect* _URL_
	Be the client of that server.

*--acp*
	Serve an editor.

# SETTINGS

These are for *agent*(1) too.

*--server* _URL_, *AGENT_SERVER*
	The *server* to use, in the place of a loop of its own.

*--ws-url* _URL_, *AGENT_WS_URL*
	The *ws_url*: what stands before */ws/* in its WebSockets' addresses, if that is
	not the server's own.

*server_token_file*
	A file that holds the token. Keep it in the config folder, where tools cannot
	read it. *AGENT_SERVER_TOKEN* comes first.

*reconnect_delay*
	Seconds before the first try to reconnect; 1.

# SEE ALSO

*agent*(1), *agent-loop*(1), *agent-protocol*(7)
