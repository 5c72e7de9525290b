agent-apply(1)

# NAME

agent -w, agent apply - work in a git worktree, and merge its change

# SYNOPSIS

*agent* *-w*|*--worktree* _NAME_ [*-c*] [_OPTION_...] [_PROMPT_]++
*agent* *apply* [*--markers*] [*--keep*] _NAME_++
*agent* *apply* *--diff*|*--discard* [*--yes*] _NAME_++
*agent* *apply*

# DESCRIPTION

*-w* starts a session, of the same name, in a git worktree of its own. That has your files as they
are now, uncommitted and untracked ones too, and a detached HEAD at your commit. It has the
project's trust, for as long as the trusted files are the same, and shares its "always" answers.
Its tools cannot write your tree under any grant, unless the sandbox is off. They share the
repository, where they can commit, fetch, stash and change branches. They are refused your index
and HEAD, a branch that is checked out elsewhere, and the loss of objects. So *git gc* there only
packs objects, expires nothing and never starts by itself; *git prune* and *--prune=now* are refused. A name that has work is refused; with *-c* or
*--session*, the work goes on there.

*apply* merges the worktree's change, committed or not, with yours since it began. It changes
files only: your index and branch stay as they are. It is stored as the one prompt of a new
session, so *agent undo* takes it back. If there is a conflict, or an ignored file of yours is in
the way, nothing changes. Alone, *apply*
lists the worktrees whose work has not been applied.

The checkout is then removed and the name is free, unless a session is open there or it holds
ignored files, a new repository or files in a submodule, which are never merged. The work can be applied again for 30
days, or until the name is used anew. Work that was not applied stays until you discard it.
Whenever a checkout is removed, commits that only its detached HEAD has are first given the
branch *agent-*_NAME_*-*_HASH_, which stays until you delete it. Only *--discard* drops them instead.

Once *apply* has begun to write, it finishes even if it is killed. It does not begin on a disk
that lacks the room, and if writing fails, what was written is taken back. If the writer itself is killed, the next *apply*, *try*,
*bisect* or *-w* does that first; they also remove what a killed one had half made.

A subagent that is started with _worktree_ true works in one too. Its parent is told the git
command that takes the change, and *apply* lists it. Its ignored files are not kept.

# OPTIONS

*--markers*
	Write conflicts into the files, with both sides. The worktree is kept.

*--keep*
	Keep the worktree. The next *apply* takes what has changed since.

*--diff*
	Print the change as a patch.

*--discard*
	Delete the worktree. If anything would be lost it asks first, unless *-y* or *--yes* is given.

# SETTINGS

*worktree_copy*
	Git pathspecs of ignored files that a new worktree gets too, such as *[.env, node_modules]*.
	The project's agent files always come. A trusted project may set it.

# FILES

_$XDG_DATA_HOME/agent/worktrees/_
	The checkouts, and a record of version 1 for each. Refs under _refs/agent/_ keep their trees.

# LIMITS

It takes git 2.38. Submodules are not checked out. Git runs unconfined to make and read a
worktree, with no hooks; a filter or merge driver is refused once a file that its command names
has changed. The shared repository is guarded against mistakes, not against a program that
races the check, and branches in a reftable are not guarded. There are no worktrees with a replaced tool stage.

# EXIT STATUS

0 if the change is in; 1 on a conflict, with markers or without, or a failure; 2 for wrong
usage, or a folder with no git; 3 for a filter that is refused.

# SEE ALSO

*agent*(1), *agent-try*(1), *agent-undo*(1), *agent-cookbook*(7)
