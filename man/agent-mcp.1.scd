agent-mcp(1)

# NAME

agent-mcp - use MCP servers as tools, or offer the confined tools as one

# SYNOPSIS

*agent-mcp list* [_server_] [*--output* text|ndjson]++
*agent-mcp call* _server_ _tool_ [_key_=_value_...] [*--output* text|json]++
*agent-mcp prompt* _server_ [_prompt_ [_argument_...]]++
*agent-mcp serve* [_options_]++
*agent-mcp* <_records_

# DESCRIPTION

A client and a server of the Model Context Protocol. Both speak revision
2026-07-28, and the revisions with a handshake from 2024-11-05 to 2025-11-25.
The client uses stdio or streamable HTTP, and finds out each server's revision
by itself.

```
mcp:
  files: {command: npx, args: [-y, '@modelcontextprotocol/server-filesystem', ~/notes]}
  tracker:
    url: https://mcp.example.com/mcp
    headers: {Authorization: 'Bearer ${TRACKER_TOKEN}'}
    description: our issues and pull requests
```

*list*
	Start the servers, or one, and print a line for each tool: server, name and
	summary, with tabs between. The status is 1 if a server could not be listed.

*call*
	Call a tool and print its whole text. A value is text where the tool's schema
	allows a string, and otherwise JSON. If the tool reports an error, that goes
	to stderr and the status is 1. No hooks run.

*prompt*
	List a server's prompts, or print one. An argument is _key_=_value_, or else the
	value of the next that the prompt takes; its last takes all that are left.

*serve*
	See *SERVING*.

With no command it is a filter of the records in *agent-protocol*(7), which
answers calls to MCP tools and passes on the rest. In a pipeline it stands
between *agent-hook* and *agent-tool*. *agent-loop*(1) runs it as a stage, only
if a server is set.

# IN THE AGENT

The system prompt holds the servers' names and two tools, however many the servers
have, and does not change as they are used. *mcp_search* finds tools by keyword,
and gives the schemas of the best five and their servers' instructions.
*mcp_call* calls one. Naming tools with *--tools* takes these two names.

Everywhere else a call is *mcp\_\_*_server_*\_\_*_tool_, with the tool's own
arguments. That is what is shown, and what hooks, permission rules and
*--allow-tool* match:

```
permissions:
  ask: ['mcp__tracker__*']
  deny: [mcp__files__write_file]
```

A server starts when it is first searched or called, and ends with the agent.
Calls run one at a time. If a server dies or does not answer in time, the call
gets one error result and is not repeated; the server is stopped, and the next
call starts it again. Long results are cut, and kept in a file, as those of
*bash* are. Images go to the model; other binary content is only described.

## Resources and prompts

A server that has resources gets two more tools, unless it has its own of those
names: *list_resources*, which gives a line for each resource and template, and
*read_resource*, which takes a _uri_. Both count as read-only.

*/mcp* alone starts the servers, and says how each stands.
*/mcp* _server_ _prompt_ [_argument_...] sends a prompt as your message, with double
quotes around an argument that has spaces. */mcp* _server_ names the prompts.
*/mcp* _server_ _uri_ [_text_] sends the text with a resource attached, but not through
*agent-serve*(1). Either may hold 4 MiB. You are the one who asks, so no permission
rule applies.

## What a server may do

A server runs *unconfined*, whatever *--sandbox* says. Secrets are taken out of its
environment as they are for tools: give it those that it needs in *env*. It never
gets *AGENT_API_KEY*. Its sign-in's token, and what looks secret in its *env*, *headers* and
*url*, are masked in the results of calls, though not in what *agent-mcp call* prints.

Launchers such as *npx* and *python -m* look in their folder first, so your own
servers start in _$XDG_STATE_HOME/agent/mcp_, which tools cannot write. For those, a
relative *command*, and an argument that is *.* or starts with *./* or *../*, still
mean the project's folder, and *AGENT_CWD* holds its path. Give *cwd: .* to a server that
takes its folder for the project. A project's servers start there.

If a result links to a file that its server wrote in _agent/mcp_ during the call, as
Playwright's do, the link is changed to a copy that tools can read, which lasts a day.

What a server would run from a place that tools can write is pinned, as
*agent-security*(7) describes: once that has changed, the server does not start until
*agent trust* accepts it. A database or log that it is given, known by its ending, is not pinned.

With *--sandbox read-only*, the model finds and calls only the tools that their server
marks with _readOnlyHint_, or that its entry lists in *read_only*. The server is taken
at its word. The profile *explore* has no MCP tools.

Redirects are not followed, since they would carry the headers along.

# SETTINGS

*mcp*
	A map from a server's name to its entry. In a name, each stretch of punctuation
	and spaces other than *-* and *.* becomes one *\_*. A trusted project may set
	it in _.agent/config.yaml_, or as _mcpServers_ in _.mcp.json_. A later entry
	replaces an earlier one whole: Claude Code's _~/.claude.json_, the user's
	config, _.mcp.json_, then the project's config. A server that _~/.claude.json_
	gives this project alone is not replaced by _.mcp.json_.

An entry has *command* or *url*:

*command*, *args*, *env*
	A program that speaks on stdio, its arguments, and variables for it. No shell
	reads them.

*cwd*
	The folder to start it in, relative to the project's.

*url*, *headers*
	An address, and headers for every request to it.

*description*
	A few words in the system prompt, so that the model knows when to look there.

*timeout*
	Milliseconds for an answer; 120000, or 60000 for the first. Each report of
	progress starts it afresh, up to ten times its length in all. In _.mcp.json_
	a value under 1000 is ignored, since some agents count seconds there.

*read_only*
	The names of tools that change nothing, for a server that does not mark them.

*disabled*
	Leave the server out.

*type*
	Optional, as it follows from the rest. *sse* is refused.

In the first six, *${*_NAME_*}* and *${*_NAME_*:-*_default_*}* stand for
variables of the agent's environment, and *${AGENT_CWD}* or *${workspaceFolder}* for
the project's folder. Other fields in _.mcp.json_ are ignored.

# SERVING

*agent-mcp serve* gives another agent the tools of *agent-tool*(1) on stdio,
confined to the folder in which it starts. It takes that program's options, such
as *--sandbox*, *--allow-write*, *--allow-host* and *--tools*. Nobody is asked
for more, and hooks and permission rules are the other agent's business.

```
{"mcpServers": {"own": {"command": "agent-mcp", "args": ["serve", "--sandbox", "read-only"]}}}
```

Reads run together, and other calls in order. A command's output is sent as
progress to a client that asks for that, and a call can be cancelled.

# OPTIONS

*--output* _format_
	For *list*, *ndjson* prints *tool* records with their schemas, fit for
	*agent-stream*. For *call*, *json* prints the server's whole result.

*-a*, *--approve*, *-N*, *--distrust*
	Read the project's servers until the program exits, or do not.

# SIGNING IN

*agent-mcp login* _SERVER_ signs in to a server that wants OAuth, and *logout* out of it: see
*agent-login*(1). A running agent uses the sign-in from its next request.

# LIMITS

Subscriptions, completion, elicitation, sampling, roots and tasks are not
used. The deprecated HTTP+SSE transport, JSON-RPC batches and the resuming
of a broken stream are not supported.

It has been tried against *@modelcontextprotocol/server-everything* and the
official TypeScript SDK, 2.6 and 1.17, and with a scripted model only.

# SEE ALSO

*agent*(1), *agent-hook*(1), *agent-tool*(1), *agent-config*(5)
