agent-ps(1)

# NAME

agent ps, agent answer, agent wait, agent stop - look after the sessions that are running

# SYNOPSIS

*agent* *--detach* [*--name* _NAME_] [_OPTION_...] _PROMPT_++
*agent* *ps* [*--json*] [*--watch*]++
*agent* *answer* [*--always*] _SESSION_ *allow*|*deny*++
*agent* *wait*|*stop* _SESSION_...

# DESCRIPTION

*--detach* starts a session in the background, and prints its id once the prompt is stored.
Its questions wait for an answer. It ends when it is idle and nobody is attached, and
*agent --session* goes on with it. A name that a running session has is refused.

*ps* lists your sessions that are running, however they were started, with their name, state,
cost, change, folder and question. The state is *working*, *waiting* (for an answer), *idle*,
or *unresponsive* if the session says nothing for two seconds, as when it is suspended. The
change counts files and lines since the session was opened. Edits count at once, and what
commands did counts when the run ends.

A _SESSION_ is a name, an id, or the start of an id. *answer* answers its first open question.
*wait* returns when each is idle or has ended; one that waits for an answer is not idle. *stop*
cancels the work and returns when the session has ended. Neither minds one that already has.

# OPTIONS

*--json*
	A line for each: *{type:"live", id, name, state, cwd, question, cost_usd, change, pid,
	model}*. _question_ is null or the record of *agent-protocol*(7), and _change_ is
	*{files, added, removed}*.

*--watch*
	On a terminal, a live view: *j* and *k* or the arrows move, *Enter* attaches, *a* allows, *d*
	denies and *q* quits. A question that is too long to show must be attached to be allowed.
	Otherwise, and with *--json*, the list is printed again whenever it changes.

*--always*
	Keep the answer for the project, if the question offers that.

# NOTICES

The hook event *notification* fires when a question waits or a run ends. See *agent-hook*(1).

```
hooks:
  notification:
    - command: notify-send agent "$(jq -r '.arguments | .name + " " + .reason')"
```

# EXIT STATUS

*wait* gives the status of the first session whose last run failed, as *agent*(1) would, and
says why. It knows that for a run of *--detach*, and for any that it saw end; a run that was
cancelled has not failed. Otherwise 0, or 1 if there is no such session or question.

# SEE ALSO

*agent*(1), *agent-receipt*(1), *agent-cookbook*(7)
