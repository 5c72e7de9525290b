agent-web(1)

# NAME

agent-web - show panels, lessons and choices in a browser, and bring the answers back

# SYNOPSIS

*agent-web* *init*|*serve*|*status*|*clean*|*doctor*|*skill* [_OPTION_...]++
*agent-web* *panel* *--id* _ID_ *--file* _FILE_ [_OPTION_...]++
*agent-web* *learn* *--file* _FILE_ [_OPTION_...]++
*agent-web* *choice* *--id* _ID_ *--option* _ID_=_LABEL_...++
*agent-web* *wait* *--id* _ID_ [_OPTION_...]++
*agent-web* *emit* *--type* _TYPE_ [_OPTION_...]

# DESCRIPTION

A local page for what is better seen than read. Any agent or script can use it.
The terminal stays the only place for control and permission: nothing from the
browser is run, and its input reaches a caller only when *wait* prints it.

```
agent-web serve --detach | jq -r .url
git diff | agent-web panel --id review --format diff --file - --wait-id review
agent-web wait --id review --type panel
```

Commands, server and browser meet through files in _.agent-web/_, so commands
work with no server running. *serve*, *panel*, *learn*, *status*, *choice* and *emit* set
the folder up if need be. All but *wait* and *skill* print one JSON object. When
an answer is awaited, its *status* is *waiting_for_user* and its *next_command*
is the *wait* to run.

On this page a session is the companion's own set of panels and inputs, which *--session*
names. It awaits one choice and one panel's input at most. Each is *open*, then
perhaps *drafted*, then *sent*, and at last *taken* by a *wait*; or it is
*withdrawn*. The server knows which, and every tab shows it. What is typed into a
reply, a review or a lesson is kept as a draft until it is taken: through reloads and
restarts, and when that id is published again. A comment or an answer that no longer
has its place moves to the last box.

# COMMANDS

*init*
	Makes what is missing, and lists what it *created* and *preserved*.

*serve*
	Serves one session on the first free port of 50, and prints the *url* to
	open and its *pid*. It tries the session's last port first. A tab
	keeps to the session that it first showed, whichever of the project's servers has
	its port. The *url* holds a pass, which ends with this server; a second tab gets
	that from the first. See HTTP for how an open tab goes on after a restart.
	In the page, the keys 1 to 9 press the choices, and Ctrl+Enter closes a
	comment or, in the last box, sends.

*panel*
	Stores the file as _panels/ID.html_ and shows it. In the _ID_, each stretch of
	characters other than ASCII letters, digits, \_ and - becomes one -.

*learn*
	Shows a lesson, and awaits its answers if it has questions. The panel and
	its input are named *learn-* and then *--id*, else the lesson's *id*, else
	its title, else a hash of that.

*choice*
	Shows a button for each option, and awaits a click.

*status*
	Sets what is given, and prints the *state*.

*wait*
	Prints the oldest unspent input of that id: an option's id, or Markdown. It
	may have come before *wait* began, and it goes to exactly one waiter. The
	page then stops asking; another *wait --type panel* lets the panel answer
	again. Publishing an id again voids its earlier inputs, and so does a newer
	input from an HTML panel. A *wait* whose reader has gone ends, and takes nothing.
	No signal loses an answer; after SIGKILL the next *wait* may print it again.

*emit*
	Adds an event to the log. The types that *agent-web* logs are reserved.

*clean*
	Removes spent inputs from the inbox.

*doctor*
	Lists *checks*, each *ok*, *missing* or *error*, with a *hint*.

*skill*
	Prints instructions for a model. *agent*(1) points its model here with one
	line of the system prompt; for another agent, save them as _agent-web/SKILL.md_ among
	its skills. A server that the model starts is confined, and ends with the
	agent.

# OPTIONS

*--project* _DIR_, *--session* _ID_
	For every command: the project, by default this folder, and the session, by
	default *cli-main*. Each session has its own state, panels, inputs and
	server, so give each parallel job one.

*--id* _ID_
	The panel, choice or input.

*--file* _FILE_
	Up to 10 MiB of UTF-8 or UTF-16, with any line ends; *-* is stdin.

*--format* *html*|*markdown*|*diff*
	What a panel's file holds. By default _.md_ is Markdown, _.diff_ and _.patch_
	are diffs, and _.html_ is HTML. Anything else, stdin included, goes by its contents.

*--title* _TEXT_, *--context* _LABEL_=_VALUE_
	The page's title, and the items beside the panel. *--context* may be
	repeated, and replaces the list; a colon will do for the equals sign.
	A choice's title lasts until the next choice or, once it is answered, the next panel.

*--no-activate*
	Store the panel or lesson without showing it.

*--wait-id* _ID_, *--wait-type* *panel*|*choice*|*any*
	With *panel* or *status*: await this input. A Markdown panel gains a reply
	box, and a diff takes comments.

*--input-id* _ID_, *--wait*, *--no-wait*
	With *learn*: another id for the answers, and whether to await them.

*--option* _ID_=_LABEL_
	A button. A colon will do, unless it is part of a time or an address. A text
	with neither is both.

*--state* _TEXT_, *--panel* _PANEL_, *--session-id* _TEXT_
	With *status*: the status, a stored panel to show, and the session's label.
	The page knows *idle*, *booting*, *running*, *learning*, *reviewing*,
	*waiting_for_user* and *error*. Any but *waiting_for_user* withdraws the
	question.

*--type* *choice*|*panel*|*any*
	With *wait*: the kind of input. *any* tries choices first. So does the default,
	but while a choice of that id is shown it takes only that.

*--timeout* _SECONDS_
	With *wait*: give up, with status 1 and nothing on stdout. Negative, the
	default, is never. No input is lost between two waits.

*--cli-fallback*
	With *wait*: take a line typed in the terminal too.

*--interval* _SECONDS_
	Has no effect: *wait* is woken by *inotify*(7).

*--type* _TYPE_, *--message* _TEXT_, *--data* _JSON_
	With *emit*: the event. The data may not set *type* or *ts*.

*--force*, *--shell-only*
	With *init*: reset the state and the default files, or only _shell/_.

*--init*, *--detach*
	With *serve*: first make whatever is missing; and serve in the background, or
	print the address of the server that runs already.

*--host* _HOST_, *--port* _PORT_, *--allow-remote*
	Where to listen: by default 127.0.0.1 and 8765, and port 0 is any. A host
	other than loopback needs *--allow-remote*. There is no TLS.

*--custom-shell*
	Serve the page in _shell/_ in place of the built-in one. Its script gets the
	pass.

*--log-level* _LEVEL_
	With *info* or *debug*, *serve* reports pages and inputs on stderr.

# PANELS

An HTML panel runs in a sandboxed frame. It may hold inline script and style,
and load _../assets/NAME_. It cannot read the pass, open a window, send a form
or load from another address. Only a browser that obeys *Connection-Allowlist*
also keeps it from WebRTC and from opening idle connections, so in any other the
frame asks before it runs one. Markdown, diffs and lessons show at once. The page
is tested in Chromium and Firefox, at a phone's width too, but not on a phone.

A panel talks to its parent window with *postMessage*. Each message has
*localweb: true*, and a *type*:

*panel_input*
	An answer: *input_id*, which must be awaited; *text*, up to 20,000
	characters of Markdown; and optionally *label*, *panel_id* and *meta*.

*panel_result*
	Comes back: *input_id*, and a *failure* that is empty if it was delivered.

*panel_draft*
	Keeps *draft*, any JSON up to 256 KiB, for *input_id*. A *panel_input* that has a
	*draft* too is refused while an earlier one is unread.

*panel_state*
	Comes back when the panel loads and at each change: *input_id*, *phase*, *draft*,
	*own* if this tab wrote that, and *round*, which is new each time that the input
	is asked for.

*open_link*
	Offers the user the *url*, above the panel, as a click on a link does.

A review takes unified diffs from *git*(1) or *diff*(1). Its answer has, for each
comment, a heading _FILE_:_LINE_ or _FILE_:_FIRST_-_LAST_, the lines, and the
comment. Numbers are the new file's, unless the heading says that the lines were
removed. Control characters, and those that reorder text, are shown by their codes.

# LESSONS

A lesson is a JSON object, of which only *title* is needed. All of it is shown as
text. There is no answer key.

*id*, *title*, *subtitle*, *summary*, *stage*
	Texts. The stage is by default Concept.

*objectives*
	A list of texts.

*concepts*
	A list of {*term*, *definition*, *note*}.

*structure*
	*nodes*, of {*id*, *label*, *kind*, *detail*}, and *edges*, of {*from*, *to*,
	*label*}: drawn as a graph. A kind is *prerequisite*, *current* or *next*.

*examples*
	A list of {*title*, *type*, *body*}. A type is *worked* or *nonexample*.

*questions*
	A list of {*id*, *type*, *prompt*, *hint*, *options*}. With options, of {*id*, *label*},
	it is a choice unless its type is *short* or *explain*; else it has a text box.
	*question* or *text* will do for *prompt*, *choices* for *options*, and *value* and
	*text* in an option. A missing prompt or a repeated id is an error.

*next*
	A list of {*id*, *label*, *description*}.

The answer is Markdown: the title; *lesson_id*, *stage* and *confidence* out of
5; under Answers, each question's id, type, prompt and answer; and under
Confusion, what is still unclear.

# HTTP

*Host* must name loopback, and an *Origin* must be the page's own. Browsers, other
users, and all clients under *--allow-remote* or of a confined server need the
token, as *X-Agent-Web-Token*, *Authorization: Bearer* or *?token=*. A body may
come in chunks, and connections are kept alive. A failure is {*detail*}.
*?session=* names another of the project's sessions.

The token is in _.agent-web/token_, and lasts. The pass in the *url* does in its place, and
is all that a tab stores or sends, so whoever binds the port next collects nothing that
works. An open tab sends nothing else until the server has proved that it is this
project's, on the same host and port, and then works out the new pass by itself. A tab that
was reloaded meanwhile, or is on another machine, needs the new *url*. If a stranger's page
was ever loaded from the port, close it and clear the browser's data for that site.

*GET /*, */shell/*_FILE_
	The page, which holds no secret and needs no token.

*GET /api/key*, */api/proof/*_CHALLENGE_
	For _shell/pass.js_. The second needs no token.

*GET /health*, */api/state*, */api/stream*
	The folders; the state; and the state at each change, as server-sent events.
	The state's *view* is the prefix under which a frame may load _panels/_ and
	_assets/_ without the token. *choice_life* and *input_life* have the *id*, *phase*
	and *round* of each input, its *draft*, and the *answer* that was sent.

*GET /panels/*_FILE_, */assets/*_FILE_
	The file, with scripts forbidden. 403 for *..*, or a link that leads out of
	the folder.

*POST /api/choice*
	{*choice_id*, *value*, [*round*]}. 409 if it is not awaited, has been answered or
	is of another round; 400 if it was not offered.

*POST /api/panel-input*
	The members of *panel_input*. 409 if it is not awaited, 413 if too long.

*POST /api/draft*
	The members of *panel_draft*.

# FILES

_.agent-web/_ is private to its owner, and ignores itself in git. If it came with
a clone or a copy, all but its assets is moved to a subfolder and not believed.

_token_, _assets/_, _shell/_
	Shared by all sessions. Sessions other than *cli-main* keep the rest under
	_sessions/ID/_.

_state.json_, _panels/_
	What the page shows.

_inbox/events.jsonl_
	The inputs, of type *choice* or *panel_input*, each with an *event_id*.
	_inbox/unspent.jsonl_ is a cache, and may be removed. Drafts lie beside it, where
	whoever can read the project can read them; no command prints them.

_events.jsonl_
	The log. An input is spent once an event whose type ends in *\_consumed* or
	*\_obsoleted* has its *event_id*. To append to either file, hold a *flock*(1)
	on its name with _.lock_ added.

# EXIT STATUS

0 on success; 1 for a failure or a timeout; 2 for bad usage; 3 if a file in
_.agent-web/_ is a symbolic link.

# SEE ALSO

*agent*(1), *agent-tool*(1)
