agent-tui(1)

# NAME

agent-tui - the agent's terminal interface

# SYNOPSIS

*agent* [_OPTIONS_] [_PROMPT_]++
*agent attach* [_ID_]++
_RECORDS_ | *agent-tui* [*--plain*]

# DESCRIPTION

*agent-tui* turns the events of *agent-loop*(1) into a screen, and keys into its
commands. *agent* starts it on a terminal. There are three views.

*inline*
	The default. What is finished goes to the terminal's own scrollback. Below it
	are the reply under way, the todo list, the editor and the footer.

*--fullscreen*
	The chat scrolls by itself. From 80 columns a panel beside it has the todos,
	the files that calls have edited, the jobs, the subagents and the session.
	The wheel scrolls, and a click opens or folds a card. To select
	text, hold Shift or use *--no-mouse*.

*--plain*, *--raw*
	Line by line, with no control sequences, for dumb terminals, logs and screen
	readers. A picker becomes a numbered list. It is the view when *TERM* is
	*dumb*, or stdout is no terminal.

With records on stdin it only shows them, and reads no keys:

```
agent-session show | agent-tui
agent -p --output ndjson "make the tests pass" | agent-tui
```

The footer has the permission mode and the sandbox, the cost and how full the
context is (yellow from 70%, red from 90%); then, as far as there is room, the
jobs, the model (or the fallback that has taken over), the folder and branch, and the tokens.

Reads and searches in a row share one line, and a new file its first lines; Ctrl+O
shows the rest. A diff is in its language's colours, with the changed words marked.

In the inline view a code block has no margin, the terminal folds its long lines,
and its leading tabs are tabs, so a copy from the screen pastes as it was written.
When the window is made narrower, a table that is still in sight is laid out again.

Replies are drawn as Markdown. A link is followed by its address; a reference link
by its label, as in a footnote, since its definition may not have come yet.

Text from models, tools and files is shown without its control sequences. In a
command and in a question they are spelled out, so that nothing can hide there.

# MESSAGES

Enter sends the text; after a backslash that you have just typed, it starts a new
line. During a run a message steers it, and is listed above the editor until the
model's next turn. Tab, or Alt+Q, queues it for after the run instead. Until it is
taken, Up in an empty editor, or Alt+Up, takes it back.

A paste is sent as it is, but for its control sequences; a tab is shown as an arrow.
One of over 10 lines or 1,000 bytes stands in the editor as a label, which Tab
unfolds. The path of an image that is dropped on the window attaches it. A paste or a
message may have 16 MiB.

At a message's first key, the connection to the provider is opened, as
*agent-stream*(1) describes. Nothing of the message is sent before Enter.

*@*_PATH_
	Attaches a file, or with *:2-3* some of its lines. Matching files are listed as you type. Ctrl+V saves the
	clipboard's image in _$XDG_CACHE_HOME/agent/pasted/_ and attaches that; it
	takes *wl-paste* or *xclip*.

*!*_COMMAND_, *!!*_COMMAND_
	Runs it in your own shell, unconfined and with no stdin. The first form then
	joins the conversation, with its output and with known secrets masked, and
	starts no run. Of the second the model is told nothing, nor of either under
	*--server*. A Markdown image is no command.

*/*_NAME_
	A command. Up and Down choose among the matches, Tab completes and Enter runs.
	To send a message that starts with a slash, put a space first.

The last 100 messages of up to 64 KiB are kept in
_$XDG_STATE_HOME/agent/history.json_, unless *--no-session* is given or a hook
could redact them (*input*, *before_agent_start*). Text that is unsent when the
program ends goes there too; failing that, to a *draft-* file in the same folder, or
else to the screen. Messages that were still queued are printed.

# QUESTIONS

When a call needs permission, its exact command or diff is shown. Choose with a
letter or the arrows, then press Enter: *y* allows it once and *n* denies it; where
they are offered, *a* and *d* do the same from now on. *w* allows more for good, such as the
commands that start as this one does, and *s* all edits for the session. *t* denies it and lets you tell the
model what to do instead. Esc denies it at once. PageUp and PageDown scroll a long one.

A plan from plan mode is asked about in the same way: *y* carries it out, *t* says what to
change, *e* opens it in your editor, and *n* ends the run, still in plan mode.

No single key allows anything. A question takes the keyboard only after a pause, and
while you are writing a message only when you press Tab. A word that you start
goes to the editor, whatever its first letter. In the plain view, a line begun
before the question, a sentence and a command are taken as usual, and the question
is put again.

# DETACHING

The run lives in *agent-loop*. A terminal that stalls does not hold it up. After
*/detach*, or if the terminal goes away, it goes on, keeps any question, and leaves
once it is idle. *agent attach* shows it again, and *agent send* speaks into it.
Leaving prints how to resume.

# COMMANDS

*/help*, */hotkeys*
	List the commands; the keys.

*/new*, */clear*
	Start a new session. Like every change of session, it stops a run.

*/sessions*, */resume*, */continue*, */switch* [_ID_]
	Pick one of this folder's sessions. A name, an id, or the start of only one, goes
	there at once, whatever its folder.

*/fork*
	Go on in a copy that ends before an earlier message, which returns to the
	editor. A summary of what is left behind can be put above it.
	In a fork, the list also leads back to the session that it came from.

*/name* [_NAME_], */session*, */status*
	Name the session; show its tokens, cost, model and turns.

*/model* [_NAME_], */profile* [_NAME_]
	Change the model or the profile for this session.

*/permissions* [_MODE_]
	For this session: *ask* before every change, or not about edits (*accept-edits*), or not
	at all (*auto*), or only *plan*. Shift+Tab goes through these four; during a run, a change
	holds from the next request. Or confine tools as
	*read-only*, to the *workspace*, or leave them *unconfined*.

*/init* [_NOTES_]
	Have the model study the project and write its _AGENTS.md_.

*/review* [_BRANCH_]
	Have the model ask a read-only subagent to review the working tree, or a
	branch, commit or path.

*/jobs*
	List what tools have left running. Choosing one sends it SIGTERM, and the
	second time SIGKILL.

*/mcp*
	Say how each MCP server stands; see *agent-mcp*(1).

*/until* [_COMMAND_]
	Make each run go on until the command succeeds, as *--until* does. Alone, stop that.

*/plan* [_TASK_]
	Turn plan mode on, and send the task: nothing changes until you approve a plan. Alone,
	turn it on or off.

*/compact* [_FOCUS_]
	Sum up the conversation now.

*/context*
	What fills the window, the cache's hit rate, and its last miss with the cause.

*/undo*, */redo*, */diff* [*--all*]
	Take back the last prompt with its changes to files; bring it back; show the
	changes of the last prompt that had any, or of the session. Not during a run.
	A *!* line is a step of its own, and what it did to files stays.

*/rewind*
	List the prompts with the files that they changed, and go back to before one: the
	files, the conversation or both. Changes to files are shown first, and asked
	about. Esc twice does the same; under *--server*, that forks.

*/copy* [*code*]
	Put the last reply, or its last code block, on the clipboard, by OSC 52.

*/export* [_FILE_], */save* [_FILE_]
	Write the session to a new file, as HTML, Markdown or JSONL by its extension.
	*/export* defaults to HTML. */save* defaults to Markdown, and alone opens that
	in your editor. Under *--server* too, the file is written here.

*/import* _FILE_
	Load a JSONL file as a new session. A server refuses that.

*/thinking* [_LEVEL_]
	Show or hide reasoning; or set how hard the model thinks.

*/themes*, */theme* [_NAME_], */mouse* [*on*|*off*], */settings*, */config*, */keybindings*
	Change a setting, and save it in your config.

*/skills*, */tools*
	List the skills; the tools, with the plugins' grants and events.

*/reload*
	Read the config, context files, skills, hooks and plugins again.

*/detach*
	Leave, and let the run go on.

*/quit*, */exit*, */q*
	Stop the run and leave.

Skills (*/skill:*_NAME_), templates and the commands of plugins follow these.
One that is named *review*, *rewind* or *jobs* takes the place of ours.
A command may be the _PROMPT_: *agent /resume* starts with the list of sessions.

# KEYS

[[ *Action*
:[ *Keys*
:< *Effect*
|  submit
:  enter
:  send, or steer the reply under way
|  queue
:  alt+q
:  send once the run has ended
|  newline_in_input
:  ctrl+j, shift+enter, alt+enter
:  new line
|  complete
:  tab
:  complete, else unfold a paste, else queue
|  tool_cancel
:  esc
:  stop; twice when idle, rewind
|  interrupt
:  ctrl+c
:  stop, else clear the text, else leave
|  delete_or_exit
:  ctrl+d
:  delete a character; with no text, leave
|  expand_last_tool
:  ctrl+o
:  show tool output in full
|  mode_cycle
:  shift+tab
:  next permission mode
|  thinking_cycle
:  alt+t
:  next thinking level
|  open_slash_palette
:  /
:  start a command
|  open_palette
:  ctrl+p
:  search the commands
|  open_settings
:  none
:  change a setting
|  compact
:  ctrl+x c
:  compact the conversation
|  toggle_thinking
:  ctrl+x t
:  show or hide reasoning
|  quit
:  ctrl+x q
:  leave
|  edit_queued
:  alt+up
:  take queued messages back, to edit
|  search_history
:  ctrl+r
:  search what you have sent
|  external_editor
:  ctrl+g, ctrl+x ctrl+e
:  edit the text in $EDITOR
|  paste_image
:  ctrl+v
:  attach the image on the clipboard
|  suspend
:  ctrl+z
:  suspend
|  redraw
:  ctrl+l
:  draw the screen again
|  up
:  up
:  row above, or earlier history
|  down
:  down, ctrl+n
:  row below, or later history
|  left
:  left, ctrl+b
:  character left
|  right
:  right, ctrl+f
:  character right
|  word_left
:  alt+b, ctrl+left, alt+left
:  word left
|  word_right
:  alt+f, ctrl+right, alt+right
:  word right
|  line_start
:  ctrl+a, home
:  start of the line
|  line_end
:  ctrl+e, end
:  end of the line
|  delete_left
:  backspace, ctrl+h, shift+backspace
:  delete the character before
|  delete_right
:  delete
:  delete the character after
|  kill_to_end
:  ctrl+k
:  kill to the end of the line
|  kill_to_start
:  ctrl+u
:  kill to the start of the line
|  kill_to_space
:  ctrl+w
:  kill back to a space
|  kill_word_left
:  alt+backspace, ctrl+backspace
:  kill the word before
|  kill_word_right
:  alt+d
:  kill the word after
|  yank
:  ctrl+y
:  put back what was killed
|  undo
:  ctrl+\_, ctrl+-, ctrl+/
:  undo an edit
|  scroll_up
:  pageup
:  scroll up, in the full-screen view
|  scroll_down
:  pagedown
:  scroll down
|  scroll_top
:  ctrl+home
:  go to the first message
|  scroll_bottom
:  ctrl+end
:  go to the last

In the inline view, Ctrl+O shows the last output in full below, and each further
press the one before. In the full-screen view it opens or folds every card.

Shift+Enter needs a terminal that tells it from Enter; in tmux, set
*extended-keys on*. Ctrl+J works everywhere.

## Vi keys

With *vi_keys*, Esc leads from typing to vi's commands, and a second Esc stops the run.
The keys above still work, and each new message starts in insert mode.

- Motions, with counts: *h l w b e W B E 0 ^ $ f F t T ; , j k gg G*. Past the text,
  *k* and *j* go through the history.
- Operators *d c y*, doubled or with a motion or an object: *iw aw iW aW*, and *i* or
  *a* before a quote or a bracket.
- *i a I A o O x X s S D C Y r ~ J p P u* and *.*

# TERMINALS

Any terminal with a VT102's sequences will do; terminfo is not read.

- If *TERM* is *linux*, *vt1*\* or *vt2*\*, rules and signs are drawn in ASCII.
- If the locale is set and is not UTF-8, they are too, and each other character is
  shown as question marks. What is sent and stored is not changed.
- With such a *TERM*, and in GNU screen, lines that arrive at once count as a paste.
- Where italics would come out as reverse video, they are underlined.

It has been tried, under Debian 12, in tmux 3.3, GNU screen 4.9, xterm 379 (also as
a VT100 in the C locale), rxvt-unicode 9.30, st 0.9, kitty 0.26 and the console of
Linux 6.1, and with *TERM=dumb* and *NO_COLOR*. A copy of the editor stays in the
scrollback if a window is shrunk until that no longer fits, and in that kitty whenever
it is made narrower.

# OPTIONS

*agent* takes the flags of the settings below, and passes them on.

*--configure* _JSON_
	Start *agent-loop* with this *configure* record. If the setting _server_ is
	given, *agent-serve --connect* is started in its place.

*--attach* _SOCKET_
	Join the *agent-loop* that listens there.

# SETTINGS

*fullscreen*, *--fullscreen*, *--inline*, *AGENT_FULLSCREEN*
	Use the full-screen view.

*plain*, *--plain*, *AGENT_PLAIN*
	Use the plain view.

*theme*, *--theme* _NAME_, *AGENT_THEME*
	*terminal*, the default, uses the terminal's own sixteen colours. *dark*,
	*ember* and *light* use 256. *mono* uses none. If no theme is set, *NO_COLOR*
	chooses *mono*, and a light background chooses *light*: the terminal is asked
	for that, and *COLORFGBG* is read. All but *mono* tint diffs and code: with a
	shade of the background if *COLORTERM* is *truecolor*, else from the 256 colours.
	If the background is unknown, the tints are dark, with light text.

*mouse*, *--mouse*, *--no-mouse*, *AGENT_MOUSE*
	Use the mouse in the full-screen view. It is on by default.

*max_visible_items*
	How many messages of a resumed session are shown, and how many cards the
	full-screen view goes back: 200 by default, and 0 for all. Older cards are
	let go of, so memory does not grow with a session.

*hide_thinking*, *--hide-thinking*, *--show-thinking*, *AGENT_HIDE_THINKING*
	Hide the model's reasoning.

*show_events*, *--no-events*, *AGENT_SHOW_EVENTS*
	Show tool calls. It is on by default.

*set_title*
	Put the session's name or folder in the terminal's title, after *\** during a
	run and *?* during a question. It is on by default.

*bell_after*
	Ring the bell when a run ends or asks, if no key has been pressed for this
	many seconds: 30 by default, and 0 for never.

*vi_keys*, *AGENT_VI_KEYS*
	Edit messages with the keys of vi.

*keybindings*
	From an action to its keys, which replace its defaults. A key is a character or
	a name from the table above, after any of *ctrl+*, *alt+* and *shift+*. Two
	keys with a space between them are a chord.

```
keybindings:
  open_settings: ctrl+x s
  newline_in_input: [ctrl+j, alt+n]
```

# SEE ALSO

*agent*(1), *agent-loop*(1), *agent-config*(5), *agent-protocol*(7)
