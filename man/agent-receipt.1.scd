agent-receipt(1)

# NAME

agent receipt - say what a session did

# SYNOPSIS

*agent* *receipt* [*--json* | *--policy*] [[*--session*] _SESSION_]

# DESCRIPTION

Prints, as Markdown for a pull request, what this folder's last session or the one named did.
It comes from the checkpoints, the sandbox and the tools' results, and never from the model's
words. Subagents' work is included. No model is needed.

Each list has its last 100 lines. The receipt ends with what it cannot know for this session,
such as the work of MCP servers, or the files of a session that is still at work. It quotes your
prompts and the commands as they were written, so read it before you publish it.

# OPTIONS

*--json*
	One record, with nothing cut short.

*--policy*
	The least flags under which the same work would run with nobody to ask: the hosts that were
	reached and the folders outside the workspace that were written, whatever more was allowed.
	A grant whose use is not seen, such as *--allow-read*, is kept. What was refused is not added,
	and permission rules and "always" answers about reading are not covered. What the receipt cannot
	know goes to stderr.

# THE RECORD

_files_
	*{path, change, area, [added], [removed]}*, for the prompts in force together. _change_ is
	*added*, *changed* or *deleted*. _area_ is *source*, *ignored*, *git* or *outside*. An ignored
	folder is one entry, and so is _.git_.

_commands_, _checks_
	*{command, exit_code, [by]}*, where _by_ is *subagent* or *check*. Each run of *--until* is
	among the _checks_ too, with _passed_.

_hosts_
	Each _HOST_:_PORT_ or socket that a grant let tools connect to. The session's own servers and
	the model's provider are not among them. Sessions of the first release recorded none, and
	_unknown_ says so.

_refused_
	*{name, subject, reason, [needs]}*. A refused path is known only if the command complained of
	it. A command can add to this list by printing what the sandbox would, but cannot take from it.

_grants_
	*{question, [subject], allowed, always}* for each answer, and *{flag, allowed}* for each setting.

_unknown_
	Sentences on what it cannot know.

It also has _session_id_, _workspace_, _prompts_, _models_, _calls_ (of MCP tools and plugins),
_policy_, _usage_, _cost_usd_ and perhaps _failure_.

# SEE ALSO

*agent*(1), *agent-undo*(1), *agent-security*(7), *agent-cookbook*(7)
