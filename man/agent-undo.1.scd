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
prints a patch of the last prompt that changed anything; it leaves out _.git_, what
git ignores, and what lies outside the workspace. In *agent-tui*(1) they are */undo*,
*/redo* and */diff*. A session that is running is asked over its socket, and answers
once it is idle. No model is needed.

All that the prompt's commands, file tools, terminals, background jobs and subagents
changed in the workspace and in granted folders comes back: ignored, large or in _.git_.
So do modes, links, empty folders, a deleted file's extended attributes, and for root
the owners. A restored file gets the present time, so that *make*(1) notices it. What you
or another session changed meanwhile is not touched.

The paths are listed first, with a question. If one has been changed since, nothing is
done and it is named; an ignored one is only left as it is. A folder that has gained other
files stays. If you changed a file between two of the prompt's changes to it, it goes back
to how you left it. All that *undo* replaces is kept, and *redo* brings it back.

Files move first, each whole or not at all, and then the conversation. After a
failure, such as a full disk, the same command goes on from where it stopped.

A _.git_ moves as a whole. If its refs or index have moved on since, *--keep* only puts
back what is missing. Objects are deleted only with their repository, and a hook that was
taken away does not return. An SQLite database is saved under its read lock, moves with
its journal, and is not restored while a program has it open.

# THE JOURNAL

The sandbox hears of each change before it happens, and saves what would be lost, so the
cost follows the change and not the size of the tree. What a background job does belongs
to the latest prompt. A large file that is removed is kept by a hard link, and holds its
space until its checkpoint is dropped.

A change that needs a copy for which there is no room, on the disk or within
*checkpoint_limit*, fails with *ENOSPC*, and the tool's result says why. Removals and large
copies leave an eighth of that limit for edits. Appending is never refused: with no room
for a copy, *undo* leaves the file and names it. If a checkpoint
cannot be begun for another reason, there is a warning and the prompt goes on.

Copies reach the disk before the change; in a flood of changes, by the end of the call.
Records have checksums, and damage is reported. A run that was killed can be undone.

Not undone are _/tmp_, _/dev/shm_ and the tools' caches; sockets and devices; and a change
of only times or extended attributes. What was moved in from there is left, and named. A
file whose other hard link stayed comes back as a copy. A session with *--no-session* has
no checkpoints.

# THE SCAN

The sandbox does not see MCP servers, hooks and a command that you let out of it, nor anything
with *--sandbox off* or under another seccomp listener. Around those calls the workspace is listed before and after. A
change of yours during such a call is taken for the prompt's, unless a confined command
was running: read the list. What may be another session's is left, and named.

A scan does not cover these, and *undo* names them:

- Ignored folders, and git's objects.
- Files over 16 MiB, and the largest new ones past 256 MiB or a quarter of
  *checkpoint_limit*.
- What comes after the first 200,000 names, or lies over 200 folders deep.

Nor does it see outside the workspace, or what a job does between calls.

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
	The MiB that one workspace's checkpoints may fill, and that one prompt may copy: 1024.
	Past it, the oldest prompts are dropped as the next begins, but never the newest. So are
	those over 30 days old, and the stores of workspaces that have not been used for as long.

# FILES

_$XDG_STATE_HOME/agent/checkpoints/_
	A private folder for each workspace, on the machine of the tool stage. It holds
	secrets such as _.env_ as they were, and tools cannot read it. It may be removed. Its
	format is version 2; reading a checkpoint of version 1 needs *git*(1).

# EXIT STATUS

0 if everything came back; 1 if some of the prompt's changes stay, or if it failed, was
declined or found nothing to undo; 2 for wrong usage, or if it needed *--yes*.

# EXAMPLES

Look at what a prompt did, and take it back:

```
agent -n -p "tidy the notes"
agent diff | git apply --stat
agent undo --yes
```

# SEE ALSO

*agent*(1), *agent-session*(1), *agent-protocol*(7)
