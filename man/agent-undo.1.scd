agent-undo(1)

# NAME

agent undo, agent redo, agent diff - take back what a prompt did

# SYNOPSIS

*agent* *undo*|*redo* [*--yes*] [*--keep*] [*--session* _ID_]++
*agent* *diff* [*--all*] [*--session* _ID_]

# DESCRIPTION

*undo* takes the files and the conversation back to just before the last prompt of
this folder's last session; again, to before the one before. A prompt includes the
messages that steered it. *redo* goes forward, until a new prompt is sent. *diff*
prints what the last prompt changed, as a patch. In *agent-tui*(1) they are */undo*,
*/redo* and */diff*. A session that is running is asked over its socket, and answers
once it is idle. No model is needed.

It makes no difference whether *edit*, a shell command, a terminal, an MCP server or
a subagent made the change, nor whether the folder is a git repository. Contents,
modes, symbolic links and empty folders come back, and for root the owners. A
restored file gets the present time, so that *make*(1) notices it.

Only paths that the prompt changed are touched. They are listed first, with a
question. If one has been changed since, nothing is done and it is named. A folder
that has gained other files stays.

Files move first, each whole or not at all, and then the conversation. After a
failure, such as a full disk, the same command goes on from where it stopped.

# CHECKPOINTS

One is taken before a prompt's first call that may change something, and one when
the prompt ends. A prompt that only talks or reads has none, and waits for none.
Whatever changes between the two counts as the prompt's, even if you or another
session changed it: read the list. *redo* brings back all that *undo* took.

If a checkpoint fails, there is a warning and the prompt goes on; *undo* then offers
to move only the conversation. If the run is killed, the second checkpoint is taken
when it is next needed, and files written over a second after the death are left
alone. A file that is missing by then is brought back, whoever removed it.

These are not covered. *undo* never touches them, and names them:

- What _.gitignore_ files and _.git/info/exclude_ ignore. A prompt that changes
  those rules is judged by the ones that it began with.
- Any _.git_: commits, the index and refs stay as they are. The work tree of a
  nested repository is covered like any folder.
- What the prompt moved in from a place that is not covered, and a nested repository
  that it renamed. A move from another file system looks like a new file, which
  *undo* deletes and *redo* brings back.
- Files over 16 MiB or that tools may not read, sockets, FIFOs and devices.
- What comes after the first 200,000 names, or lies over 200 folders deep.
- The largest new files, past 256 MiB in one checkpoint or a quarter of
  *checkpoint_limit*. Such a file is stored when it next changes.

Nor is anything outside the workspace, what a background job does after the prompt
has ended, or the extended attributes and hard links of a file that was deleted. A
session with *--no-session* has no checkpoints, nor has a workspace that is
read-only because it holds your home folder.

# OPTIONS

*-y*, *--yes*
	Do not ask. Without it, and with no terminal, the changes are only listed.

*--keep*
	Leave the paths that have changed since as they are, and do the rest.

*--all*
	The changes of all the session's prompts together.

*--session* _ID_
	That session, in the folder where it began.

*--sandbox* _LEVEL_ and the other options of *agent-security*(7) are accepted too.

# SETTINGS

*checkpoints*
	False, or *agent --no-checkpoints*, takes none.

*checkpoint_limit*
	The MiB that one workspace's checkpoints may fill: 1024. Past it, the oldest
	prompts are dropped as the next begins, but never the newest. So are those over
	30 days old, and the stores of workspaces that have not been used for as long.

# FILES

_$XDG_STATE_HOME/agent/checkpoints/_
	A private folder for each workspace, on the machine of the tool stage. It may be
	removed. Tools cannot read it, and the process that writes it is otherwise
	confined as they are.

	Contents are blobs in a bare git repository, uncompressed, and manifests hold the
	rest. New contents gather in a file, and *git*(1) is started only once that has
	8 MiB, or to read them. It sees neither your repository nor any config, so no
	hook, filter or attribute applies.

# EXIT STATUS

0 done; 1 if it failed, was declined or found nothing to undo; 2 for wrong usage, or
if it needed *--yes*.

# EXAMPLES

Look at what a prompt did, and take it back:

```
agent -n -p "tidy the notes"
agent diff | git apply --stat
agent undo --yes
```

# SEE ALSO

*agent*(1), *agent-session*(1), *agent-protocol*(7)
