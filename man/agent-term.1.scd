agent-term(1)

# NAME

agent-term - confined shells that keep running, for scripts, models and browsers

# SYNOPSIS

*agent-term* *new* [*-n* _NAME_] [*--cwd* _DIR_] [*--attach*] [_COMMAND_]++
*agent-term* *list*++
*agent-term* *send* _TERMINAL_ [_TEXT_...] [*-k* _KEYS_]++
*agent-term* *read* _TERMINAL_ [*--tail* _N_ | *--screen*]++
*agent-term* *wait* _TERMINAL_ [*-p* _REGEX_] [*--timeout* _SECONDS_]++
*agent-term* *stats*|*attach*|*kill* _TERMINAL_++
*agent-term* *serve* [*--port* _PORT_] [*--ui-port* _PORT_]

# DESCRIPTION

A terminal is a shell on a pseudo-terminal, for dev servers, watchers, REPLs and
long builds. One service holds them all, those of the model's *terminal* tool
included. The first command starts it, and it leaves with the last terminal;
nothing survives it. Only *serve* opens TCP ports.

A _TERMINAL_ is a name, an id, or the start of an id.

Shells are confined as *agent-security*(7) describes, and secrets are taken from
their environment. One that you make has its folder's workspace. One that
the model makes has its session's policy and ports, has the *userId*
*session:*_ID_, which none of yours may have, and ends with the session. A server in either can be reached
from your browser. No confined program can reach the service.

Git hooks, and git config that runs commands, are refused, and a line in the
terminal's output says so. One that you make can also read your shell's start-up
files. Terminals with one workspace and policy share a warden.

A terminal keeps its last 10,000 lines, within 4 MiB. Lines are numbered from 0,
and one longer than 64 KiB goes on under the next number. When its shell ends,
so do its jobs, but the output and the exit status stay until it is killed or
has had no input or output for a day.

*bash*, *zsh*, *fish* and *sh* read your start-up files, and are set up to mark
where commands end. With any other shell a command has ended when the shell has the keyboard
again, and its status is not known.

# COMMANDS

*new* [_COMMAND_]
	Starts a terminal with your environment, types _COMMAND_ if it is given,
	and prints the id.

*list*
	A line for each: the start of its id, name, status, *userId*, folder, and
	the last command typed into its shell, unless that came in parts.

*send* _TERMINAL_ [_TEXT_...]
	Types _TEXT_, or else stdin, and presses Enter unless the text ends a line
	or holds a control character. It does not wait. Ctrl+C drops input that has
	not been read.

*read* _TERMINAL_
	Prints the output as a person would have seen it: a progress bar is its
	last frame, a wrapped line is whole, and a full-screen program shows only
	while it runs.

*wait* _TERMINAL_
	Waits until all that was typed has run, or the shell has ended, and exits
	with that status.

*stats* _TERMINAL_
	Counts the lines, bytes and tokens that are held.

*attach* _TERMINAL_
	Shows it on your own terminal, at your size, and passes your keys to it: a
	password, for one. *Ctrl+]* detaches. You get a picture of its screen, never
	its escape sequences; so there is no mouse, and scrollback is by *read*.

*kill* _TERMINAL_...
	Signals the shell and its jobs, kills what is left after two seconds, and
	forgets the output. A daemon that has left the shell with *setsid*(2) lasts until
	the last terminal of its workspace goes.

*serve*
	Opens the REST API and the page, and prints their addresses. Until it is
	interrupted its settings hold for each terminal that you make. The terminals
	outlast it.

*service*
	The service itself, which takes its listening socket as stdin.

# OPTIONS

*--json*
	Print the answer's *data*, as under REST API.

*--user* _ID_
	For *new*, the terminal's *userId*; by default your login. For *list*, only
	that user's.

*--sandbox* _LEVEL_, *--allow-read* _PATH_, *--allow-write* _DIR_, *--allow-host* _HOST_[:_PORT_], *--allow-registries*, *--allow-ssh*, *--allow-gpg*, *--allow-git-hooks*, *--tool-processes* _N_, *--tool-memory* _MIB_
	For *new* and *serve*: as in *agent*(1), on top of your config.

## new

*-n*, *--name* _NAME_
	A name to use in place of the id.

*--cwd* _DIR_, *--shell* _PATH_, *--cols* _N_, *--rows* _N_
	By default this folder, _/bin/bash_, 80 and 24.

*--attach*
	Attach to it.

## send

*-k*, *--keys* _KEYS_
	Press these after the text, in place of Enter. They are separated by
	spaces: single characters, Enter, Tab, Space, Escape, Backspace, Insert,
	Delete, Up, Down, Left, Right, Home, End, PageUp, PageDown and F1 to F12,
	with C-, M- or S- before them for Ctrl, Alt and Shift.

*-n*, *--no-enter*
	Press nothing after the text.

## read

*--since* _LINE_
	Start at this line: the *nextReadFrom* of an earlier *--json*.

*--head* _N_, *--tail* _N_
	Only the first or the last lines, or both.

*--screen*
	What the terminal shows now.

*--raw*
	The bytes that programs wrote, escape sequences included.

## wait

*-p*, *--pattern* _REGEX_
	Also stop at a line that matches, print it, and exit with 0. The
	expression is as for *grep -Ei*. What has come since the last input is
	searched, but for its echo; or all from *--since*; or the screen of a
	full-screen program. If the command ends first and leaves no job behind,
	the status is not 0.

*--quiet* _SECONDS_
	Also stop, with 0, after this long with no output.

*--timeout* _SECONDS_
	Give up after this long, with status 124.

*--past-end*
	Go on waiting when the command has ended.

## kill

*-s*, *--signal* _NAME_
	What to send first; by default TERM.

## serve

*--port* _PORT_, *--ui-port* _PORT_
	Of the API and the page; by default *$PORT* or 2556, and 2555. 0 picks a
	free one. A port that is taken is an error.

*--host* _ADDRESS_, *--allow-remote*
	Any address but loopback needs *--allow-remote*, under which it defaults
	to *$HOST*, and every client needs the token. There is no TLS.

*--idle-timeout* _MS_
	By default *$SESSION_TIMEOUT*, or a day. 0 is never.

*--buffer-lines* _N_
	By default *$MAX_BUFFER_SIZE*, or 10000.

*--max-terminals* _N_
	By default 1000.

*--cors-origin* _ORIGIN_
	Let the pages of this one origin use the API. They need the token. By default
	*$CORS_ORIGIN*, or none.

*--log-level* _LEVEL_
	What to report on stderr, each with those before it: *error* for a request that
	failed, *warn* for one that was refused, *info* for terminals that come and go,
	*debug* for every request. By default *$LOG_LEVEL*, or *error*.

# THE PAGE

Open it by the address that *serve* prints, which holds a token that is new each
time. It lists every terminal, makes new ones as *new* does, and shows any one live.

The service keeps each screen and its scrollback (as many lines as it keeps of the
output, within 8 MiB), so a reload or a second tab shows the same. The tab that was
used last sets the size. Lines are wrapped anew, and are found and copied whole.
A screen that a program clears goes into the scrollback; *clear*(1) empties that too.

Keys, pastes, the mouse and the wheel go to the terminal. A full-screen program that
has not asked for the mouse gets the wheel, or a swipe, as arrows; in one that has,
Shift selects. *Ctrl+C* copies if text is selected, and *Ctrl+Shift+F* finds. A narrow
or touch screen has buttons for Esc, Tab, Ctrl and the arrows. Text whose colour is
too close to its background's is made lighter or darker. Faint text shows as plain,
and there are no images or links.

When *serve* stops, tabs say so and take no keys. They go on when it runs again with
the same *--host*, *--allow-remote* and *--ui-port* (or 0). For that the service holds
the page's port until ten seconds after the last tab has closed, and meanwhile gives
nothing there but the page's own files. A tab never stores the token. It stores a
pass, which is good on that port alone and ends when the service lets the port go, so
whoever binds it next can collect nothing that works. If a stranger's page was ever loaded
from the port, close it and clear the browser's data for that site.

It is tested in Chromium and Firefox, at a phone's width too, but not on a phone.

# REST API

The base is _http://localhost:2556/api_. Your own *curl* needs no token. Browsers
and other users send *Authorization: Bearer* _TOKEN_. A foreign *Host* or *Origin*
is refused. A body is JSON, is declared so, and is at most 10 MiB. While 32 MiB of
answers lie unread, requests wait, and a client that has left its own for a second
is dropped.

Each route but the last needs a *userId*, in the query or the body. It is a
namespace and no password: another user's terminal is not found.

An answer is *{success:true, data}*, or *{success:true, message}* for an action, or
*{success:false, error:{code, message}}*. The codes are INVALID_INPUT (400, 405,
413), FORBIDDEN (403), TERMINAL_NOT_FOUND and NOT_FOUND (404),
TERMINAL_INACTIVE (409), TOO_MANY_TERMINALS (429), and with 500 CREATE_FAILED,
WRITE_FAILED and INTERNAL_ERROR.

*POST /terminals* {cwd, [shell], [cols], [rows], [name], [env]}
	Gives an item: *id* and *terminalId* (the same), *userId*, *name*, *pid*,
	*shell*, *cwd*, *cols*, *rows*, *created*, *lastActivity*, *lastCommand*, *status*
	(*active* or *terminated*), *exitCode* and, for a model's, *policy*, digests
	of its sandbox settings and grants. *env* is added to that of *serve*.

*GET /terminals*, *GET /terminals/*_ID_
	*{terminals, count}*, or one item.

*POST /terminals/*_ID_*/input* {input, [appendNewline], [keys]}
	As *send*.

*GET /terminals/*_ID_*/output*
	Takes *since* (a line), *clean* (as *read* prints it), *maxLines* (1000), and
	*mode*: *full*, *head*, *tail*, *head-tail* or *screen*, with *headLines* and
	*tailLines* (50). Past *maxLines*, *full* keeps the newest lines or, given
	*since*, pages forward. So does *head*, given *since*. The modes that show an
	end put a line that counts what they leave out.

	Gives *output*, *nextReadFrom*, *totalLines*, *truncated*, *hasMore* (lines were
	cut by *maxLines*, or are no longer held), *stats* {totalBytes,
	estimatedTokens, linesShown, linesOmitted} and *status* {isRunning,
	hasPrompt, pendingCommand, lastCommand, promptLine, lastActivity,
	fullScreen}. An unfinished last line is given, and *nextReadFrom* stays on
	it. Cursors count raw lines, also with *clean*.

*GET /terminals/*_ID_*/wait*
	The same, put off as by *wait*. Also takes *pattern*, *quiet* and *timeout*
	(30000; both in milliseconds, 0 for never), *untilEnd* (true) and
	*untilInput* (stop when a program seems to want input). Also gives *match*,
	*exitCode* and *reason*: *pattern*, *command*, *exit*, *killed*, *input*, *quiet* or
	*timeout*.

*GET /terminals/*_ID_*/stats*
	*terminalId*, *totalLines*, *bytesProduced*, *isActive*, *exitCode* and, of what
	is held, *totalBytes*, *estimatedTokens*, *bufferSize*, *oldestLine* and
	*newestLine*.

*PUT /terminals/*_ID_*/resize* {cols, rows}
	From 2 by 2 to 1000 by 500.

*DELETE /terminals/*_ID_ {[signal]}
	As *kill*.

*GET /health*
	*status*, *activeTerminals*, *uptime*, *version* and the service's *pid*, at the
	top level too.

## WebSocket

*/ws*, on either port, first sends *{type:"terminals", terminals}*, and then items
of the types *terminal_created*, *exit* and *terminal_killed*. With *?userId=* it tells
only of that user's, and adds *{type:"output", terminalId, data}*. It takes
*{type:"create"}* with the members of *POST /terminals*, and answers as the socket under
FILES does.

With *?terminalId=* it tells of that terminal alone, takes messages of the types
*input*, *resize* and *kill*, and sends *screen*: *cols*, *rows*, *cursor* {row, col},
*cursorHidden*, *cursorKeys*, *bracketedPaste*, *fullScreen*, *mouse* (0, or the mode that
asks for it), *mouseSgr*, *lines*, and the next 2,000 at most of the rows that have
*scrolled* away. Those replace all earlier ones if *fresh*, and *kept* says how many of
all that were sent are still held. A row is a list of [text, foreground,
background, flags]. A colour is -1, an index below 256, or 0x1RRGGBB. The flags are
1 bold, 2 italic, 4 underlined, 8 reversed, 16 struck, 32 wide and, on a row's last
item, 64 if its line goes on in the next row.

With *?tab=1* the next *screen* waits for a *{type:"painted"}*, and a stop of *serve*
brings *{type:"paused"}*; the connection is then closed when *serve* returns.

# FILES

_$XDG_RUNTIME_DIR/agent/agent-term.sock_, or in the state folder
	For your user alone. A request is a line of JSON with a route's parameters,
	*terminalId*, and a *type*: *create*, *list*, *show*, *input*, *read*, *wait*,
	*stats*, *resize*, *kill*, *health*, or *watch*, which brings *screen* records.
	With _guarded_, *input* keeps to the model's rules in *agent-tool*(1).
	The answer is *{type:"reply", data}* or an *error* record. *serve* and *adopt*
	are for our own programs.

# EXAMPLES

Start a server, wait until it listens, and use it:

```
agent-term new -n web 'python3 -um http.server --bind 127.0.0.1 0'
port=$(agent-term wait web -p 'port [0-9]+' | grep -oP 'port \\K\\d+')
curl -s "localhost:$port/" >/dev/null
agent-term wait web -p 'GET / '
agent-term kill web
```

# SEE ALSO

*agent*(1), *agent-tool*(1), *agent-security*(7)
