agent-try(1)

# NAME

agent try - run a prompt several times, and keep the best

# SYNOPSIS

*agent* *try* [*-n* _N_] [*--models* _A_,_B_] [*--first* | *--escalate*] *--check* _COMMAND_ [_OPTION_...] _PROMPT_

# DESCRIPTION

Runs the prompt as *agent -p* would, several times at once, each in a worktree of its own that
starts from your present files. When an attempt has answered, bash runs _COMMAND_ there, confined.
*try* prints a table of result, size, cost and time, and applies the smallest change that passes,
counted in lines and files, as *agent-apply*(1) does.

A result is *pass*, *fail*, *timeout* (of the check), *error*, *limit*, *stopped*, *skipped* or,
with no check, *done*.

An attempt that changed or deleted a test that was there before is marked. It is applied only if no
other passes and you say so on a terminal. Tests are known by their names, such as _tests/_,
_a_test.go_ and _a.spec.ts_, and a script that _COMMAND_ names counts too. Tests inside a source
file, and changes to a Makefile, are not noticed.

Every attempt that changed anything is kept, without its checkout, so *agent apply* can show, merge
or discard it, and *agent -w* _NAME_ *-c* goes on with it. That holds after a kill too.

# OPTIONS

*-n*, *--count* _N_
	The number of attempts: 3 or, with *--models*, 1 of each. At most 64 in all.

*--models* _A_,_B_
	The models to try.

*--first*
	Stop the others at the first pass that is not marked.

*--escalate*
	One at a time, in order, until one passes unmarked. Name the cheap model first.

*--timeout* _SECONDS_
	For each check: 600, or 0 for no limit.

*--max-cost* _USD_
	For all attempts together. Each asks before every request, and near the limit they take turns,
	so it is passed by about one reply. The first replies, whose cost nothing foretells, go together,
	and a subagent's are counted only when it ends.

*--no-apply*
	Change nothing. *--check* may then be left out.

*--json*
	In place of the table, a line for each: *{type:"attempt", name, model, host, result, change,
	changed_tests, cost_usd, duration_ms, session_id, answer, error, chosen}*.

*--host* _LOGIN_
	Copy the attempt's files there, and run its tools and check there, confined by that kernel.
	Several hosts take the attempts in turn. The model is asked from here, so no key leaves; the
	files of *worktree_copy* do. A host needs the same release on its *PATH*, *git* and *tar*, but no
	clone. The copy has no history, and the check has that host's grants.

*--ssh* _COMMAND_
	How to reach a host: *ssh -oBatchMode=yes*.

*--no-stdin*
	Do not append stdin to the prompt.

The options of *agent*(1) that choose a model, tools or a sandbox apply to each attempt.

# EXIT STATUS

0 if a change that passes is in or, with *--no-apply*, was found; 1 if not; 2 for wrong usage or a
folder with no git; 4 if *--max-cost* was reached first.

# SEE ALSO

*agent*(1), *agent-apply*(1), *agent-cookbook*(7)
