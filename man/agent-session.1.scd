agent-session(1)

# NAME

agent-session - store, find, copy and export conversations

# SYNOPSIS

*agent-session* *list* [*--all*] [*--output* _FORM_]++
*agent-session* *search* [*--all*] [*--output* _FORM_] [_ID_] _TEXT_++
*agent-session* *show*|*context*|*path* [_ID_]++
*agent-session* *export* [_ID_] [*--format* _FORMAT_]++
*agent-session* *new*|*append* [_ID_]++
*agent-session* *name* [_ID_] _NAME_++
*agent-session* *fork* [_ID_] [*--id* _NEW_] [*--before* _N_]++
*agent-session* *import* _FILE_ [*--id* _NEW_]++
*agent-session* *rewind* [_ID_] [*--undo* _N_ | *--redo* _N_ | *--before* _N_]++
*agent-session*

# DESCRIPTION

A session is one append-only file of records: see *agent-session*(5). An _ID_
defaults to the session last used in this folder, and a unique prefix will do;
this folder's sessions are tried first. Places in a session go by its *user*
messages, which are numbered from 1. Each has all that follows it up to the next.

With no command, it is the session stage of *agent-protocol*(7).

A session has one writer at a time. A second is refused, and told to attach or
fork. The commands that only read, and *fork*, work while a session is in use.

A damaged line is skipped, and bytes that are not UTF-8 are read as U+FFFD. Either
is reported on stderr, with the line's number, and the rest is loaded.

# COMMANDS

*list*
	This folder's sessions, the newest first: id, time of the last change,
	any name in brackets, and the start of the first message.

*search*
	Each message that holds _TEXT_, in any letter case: id, number of the user message, kind of record
	and an excerpt. It looks at names, messages, thinking, tool input and output,
	and summaries, compacted or not.

*cost* [_ID_] [*--all*] [*--by* session|day|model|miss] [*--output* ndjson]
	What this folder's sessions, or one, have cost: requests, tokens, the share of
	input that the cache served, and US dollars. Summaries, subagents, undone messages
	and keeping the cache warm are counted; what a fork inherited is not. The last
	table has the cache's misses by cause: *clearing*, *compaction* or *undo*; another
	*model*; *prompt*, for a changed system prompt or list of tools; or else *expiry* at the provider.

*show*
	The *session* record and the whole conversation, as records.

*context*
	The records that a model would be sent: what the last compaction or clearing kept,
	that record, and all since; then the latest *name* and *todos*.

*path*
	The name of the file. To delete a session, remove that.

*export*
	The whole conversation, on stdout. The page is one file that follows the
	reader's light or dark theme, runs no script and loads nothing. In it, HTML
	from a message is shown as text, and only http, https and mailto links lead
	anywhere; a long message is folded. Markdown leaves images out. Both count what
	subagents and summaries cost, and leave out what was meant for the model alone.
	JSONL is what *show* prints. If _ID_ is
	*-*, the session is read from stdin, as by *import*, and is not stored.

*new*
	Make an empty session, and print its id. An id of your own is up to 64
	letters, digits, *.*, *\_* and *-*, with a letter or digit at each end.

*append*
	Store those records on stdin that sessions hold. Every record is passed on,
	once it is stored, as by *tee*(1). With no _ID_ and no session in this folder,
	it starts one. A line that is no record ends it, and those before are kept.

*name*
	Name the session.

*fork*
	Copy the conversation to a new session of this folder, and print its id.

*import*
	The same from a file, or from stdin if that is *-*. It may be ours, any file
	of records, or Pi's (versions 2 and 3), in UTF-8 or in UTF-16 with a
	byte-order mark, with any line ends. Of Pi's tree, the current branch is
	taken, with its compactions and context edits and without thinking signatures.
	It may also be Claude Code's or Codex's: see *agent-switching*(7).

*rewind*
	Undo the last user message and what followed, or as the options say. Undone messages
	stay in the file, and can be redone until the conversation goes on. No file in
	the workspace changes.

# OPTIONS

*-a*, *--all*
	List or search the sessions of every folder.

*--output* *text*|*ndjson*
	With *ndjson*, *list* prints *session* records with _id_, _cwd_, _time_,
	_updated_, _title_, _path_ and perhaps _name_ and _parent_id_; and *search*
	prints *match* records with _id_, _turn_, _in_, _text_ and _time_.

*--format* *html*|*markdown*|*jsonl*
	What *export* writes; *html* by default.

*--id* _NEW_
	The id of the copy, which must be unused.

*--before* _N_
	Stop just before user message _N_. One more than there are means the end.

*--undo* _N_, *--redo* _N_
	Go back or forward by _N_ user messages.

*-h*, *--help*; *-V*, *--version*
	Print help or the version.

# SETTINGS

*save*
	If false, the stage keeps its session in an anonymous file, which is gone
	when it ends. A session that it resumes is copied there, and left as it was.

# EXIT STATUS

0 when done; 1 on failure, or if *search* found nothing; 2 for wrong usage.

# EXAMPLES

A conversation that lasts, one command a prompt:

```
echo '{"type":"user","text":"hello"}' | agent-session append >/dev/null
agent-session context | agent-stream | agent-session append
```

Try the second prompt again, and keep the first attempt:

```
agent-session fork --before 2 --id again
agent-session export again >again.html
```

# SEE ALSO

*agent*(1), *agent-session*(5), *agent-protocol*(7)
