agent-session(5)

# NAME

agent-session - the format of session files

# FILES

Under *$XDG_STATE_HOME/agent/sessions*, by default in *~/.local/state*, each
starting folder has one, named by the last part of its canonical path and a hash of
the whole. Folders have mode 0700 and files 0600.

_ID_*.jsonl*
	A session. An id is unique among them all.

_ID_*.jsonl.torn*
	Unfinished last lines that were taken out of it.

*.last*, *.names/*_ID_
	A link to the session last used from that folder, and a copy of a session's
	latest *name* record. They spare a search and may be removed: the newest file
	then stands for the one, and opening the session restores the other.

# FORMAT

One record of *agent-protocol*(7) a line. A file is valid input to
*agent-stream*(1).

```
{"type":"session","version":1,"id":"demo","cwd":"/src/app","time":"2027-01-03T09:30:00.000Z"}
{"type":"user","text":"hello","time":"2027-01-03T09:30:00.250Z"}
{"type":"assistant","content":[{"type":"text","text":"Hi."}],"stop":"end","time":"2027-01-03T09:30:01.000Z"}
{"type":"name","name":"greetings","time":"2027-01-03T09:30:09.000Z"}
```

Line 1 is *session*, with _parent_id_ if it is a fork. It has _audited_ unless the
session is a copy or older than *agent-receipt*(1). A _version_ above 1 is
refused, and the file is left alone. The file's name is what gives the id.

The other lines are the messages (*user*, *assistant* and *tool_result*),
*compaction*, *clearing*, *rewind* and the state records (*warming*, *name*, *todos* and *settings*), of
which the latest is in force. An import leaves out *settings*. Each gets a _time_, in UTC, unless it
has one. Other types are ignored.

An *audit* record holds what only *agent-receipt*(1) needs. It is no part of the context or the
history, so forks and imports leave it out. Its _kind_ is *call* (_by_ a *check* or a
*subagent*, with _name_, _subject_ and _details_), *answer* (_title_, _values_, _allowed_),
*access* (the settings that widen the sandbox) or *failure* (of a run under *--detach*).

## The live context

It is the last *compaction* or *clearing*, the _kept_ messages before it, and the messages after
it. That record holds all that stands in for the earlier ones, so a resumed session
sends the same bytes in any release. It copies no image. The writer puts the value of each state
record into its _state_, so a reader starts at the end of the file and stops
at the first kept message.

## Rewinding

A *rewind* record serves two kinds of reader.

For one that holds the whole conversation, _undone_ is the number of *user* records at its
end that are now out of force, each with what followed it; 0 brings them all back. The next message,
compaction or *todos* discards them. *show*, *search*, *export* and *fork* see only
what is in force.

For one that holds only the live context, _drop_, _clear_ and _records_ say how
that changes. An undo has only _drop_. A redo has the messages again in _records_.
Across a compaction, or in a damaged file, it has _clear_ and the whole new
context. That must fit in a record, 64 MiB; *fork --before* has no such limit.

_state_ has the _name_ and _settings_, which rewinding never changes, and the
_todos_ as they were at that point.

# WRITING

A writer holds an exclusive *flock*(2) on the file for as long as the session is
open. Readers take none.

A record is appended whole before it is confirmed, so it survives the death of
any process. The stage syncs the file whenever it has been idle for a quarter of a
second, but not on its way out: a power cut may lose the last reply of a run that
has just ended.
A write that fails, as on a full disk, is cut off again and reported.

# DAMAGE

A line that is not a record, or lacks a field that its type needs, is skipped and
reported. It stays in the file, and never pushes a sound message out of the
context. If it is the last line and has no LF, the next writer moves it to
_ID_*.jsonl.torn*. Resuming reports only damage in the part that it reads;
*agent-session show* reads it all.

Bytes that are not UTF-8, and lone surrogates, are read as U+FFFD. A byte-order
mark, CRLF and blank lines are accepted.

# SEE ALSO

*agent-session*(1), *agent-protocol*(7)
