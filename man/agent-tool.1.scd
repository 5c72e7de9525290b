agent-tool(1)

# NAME

agent-tool - run tool calls, confined, and build the model's context

# SYNOPSIS

*agent-tool* [_OPTIONS_]++
*agent-tool* [_OPTIONS_] _TOOL_ _KEY_=_VALUE_...++
*agent-tool* *list*|*prompt*|*sources* [_OPTIONS_]++
*agent-tool* *run* [_OPTIONS_] *--* _COMMAND_...++
*agent-tool* *policy* [_OPTIONS_]

# DESCRIPTION

With no words it is a filter: each *tool_call* on stdin becomes a *tool_result*,
in order, and other records pass through. After a *configure* record it is the
tool stage of *agent-protocol*(7). Every tool runs in a confined process, as
*agent-security*(7) describes, and whatever a tool starts ends with *agent-tool*.

With a tool's name it makes that one call. The output is plain and whole, with
none of the limits below, and messages go to stderr. So does the stderr of a *bash*
command, which has no timeout unless one is given. A signal to *agent-tool* stops the
command with SIGTERM, and a moment later SIGKILL.

*list*
	Print a *tool* record for each tool.

*prompt*
	Print the system prompt for this folder, as *system* records.

*sources*
	Say which of other agents' instructions, commands and skills are taken, and
	what is left out, as *notice* records. *agent doctor* shows them.

*run* [*--*] _COMMAND_...
	Run any command under the tools' policy, with its own streams and exit
	status. What it leaves running is ended, and refusals are told on stderr.

*policy* [*--records*]
	Print the policy of *agent-security*(7) for this folder, and what enforces
	each line on this kernel: as text, or as records of the type *policy* with
	_access_, _subject_, _by_ and _why_.

*tunnel* _HOST_ _PORT_
	Inside the sandbox, join stdin and stdout to a granted host. It serves as
	*ssh*'s *ProxyCommand*.

Calls overlap wherever the outcome is that of running them in order: reads
together, and edits of different files together. A *bash* call waits for all
before it and holds back all after it, unless it is marked _parallel_. Within
one reply, a *bash* or *terminal* call that follows a failed *edit* or *write* is
not run. The filter tells replies by their *assistant* records.

# TOOLS

Relative paths start at the starting folder. Other agents' spellings, such as *Bash*,
*file_path*, *old_string*, *BashOutput* and *str_replace_editor*, are accepted, as are
arguments that are encoded twice. An unknown parameter is an error, but in a model's call of
*read*, *grep*, *find* or *ls*, whose result says that it was ignored. If
nothing has the name given but one thing has an equivalent name (another Unicode
form, an odd space, a curly quote), the tool uses that and says so. For *write*,
only another Unicode form and U+202F count. If the end of a missing path names
something in the starting folder, the error suggests it.

*read* path [offset] [limit] [numbers]
	Lines from _offset_, which counts from 1, up to 1,960 lines or 48 KiB. If some
	are left, it gives the total. With _numbers_, each starts with _N_|. A PDF is
	read as text, by *pdftotext*(1), all of it or its _pages_, and a Jupyter notebook as cells and outputs.

	A PNG, JPEG, GIF or WebP, told by its bytes, is sent as an image. Past
	3,500,000 bytes or 8,000 pixels a side it is scaled to 2,000, by GraphicsMagick
	or ImageMagick. Other binary files are refused. A model that reads a folder gets its listing.

*write* path content
	Create or overwrite a file, and make its folders. In a session, the model
	must have seen all of the file as it now is: by *read*, by a command that
	named it and printed all of it, as an attachment, or by writing it. Otherwise
	the call is refused with the difference. A file past 4 MiB never counts as
	seen. What was seen is stored with the results, so it lasts until they are
	compacted; an attachment counts until the agent exits. A subagent has its own.

*edit* path old_text new_text [all]
	Replace the one match, or _all_, in a file of up to 256 MiB. LF matches CRLF,
	and new lines end as their neighbours do. If nothing matches, blanks at line
	ends, curly quotes, dashes and odd spaces are overlooked; then so is
	indentation, if one place differs by the same amount on every line, and the
	new text gets the file's. If still nothing matches, the error shows the nearest
	text. Every other byte stays. With _count_, so many places must match. With
	_insert_line_ and no _old_text_, _new_text_ goes after that line.

	Two other forms are accepted and not advertised, and each is made whole or not
	at all. _edits_ (*MultiEdit*) is a list of *{old_text, new_text, [all]}*, made in
	order. _patch_ (*apply_patch*) lies between *\*\*\* Begin Patch* and
	*\*\*\* End Patch*, and adds, updates, moves and deletes files. A *bash* call that
	only feeds a here-document to *apply_patch* becomes such an *edit*. Hooks and
	rules meet each change in either form as a plain *edit* or *write*, and cannot
	rewrite it. Within a longer command *apply_patch* works too, and ends the command
	if it fails. Hooks and rules then meet the command, and each change that is written
	out in it. There, in a session, it can update a file but not replace one.

*bash* command [timeout] [parallel] [allow_read] [allow_write] [allow_host] [allow_registries] [allow_ssh] [allow_gpg] [allow_git_hooks] [unconfined]
	Run a command in the starting folder, with no input and no terminal. *EDITOR*
	and its kin are *true*, and pagers are *cat*. Its stdout and stderr are one
	stream, without escape sequences. A progress bar is its last frame, and a long
	run of one line is that line with a count below it. A _cwd_ or _workdir_ becomes a *cd* before
	the command, where hooks and rules see it. No *cd* outlasts its command, and the model is told
	so at its first. The _allow\__ parameters ask the user
	for more than the sandbox gives.

	The call ends when the shell does, or after _timeout_ seconds (120); see *Jobs*.
	From a model, a multiple of 500 from 5,000 up is taken for milliseconds.

	A result keeps the head and tail within 2,000 lines and 50 KiB, and only
	describes binary output. The first 32 MiB then go to a private file in
	_$TMPDIR/agent-output-UID_, which is trimmed to the last day and 512 MiB.

*grep* pattern [path] [glob] [context] [output] [case_insensitive] [all]
	Search with *rg*(1), hidden files too, and give up to 500 lines of
	_path_:_line_:_text_. Past that it gives 50, and the counts by file. A long line is
	cut around its match. _context_ adds lines on both sides, as _line_-_text_, with the path before a file's first.
	_output_ is *files* or *count*. A pattern with \\n spans lines, and from a model
	one that is no valid regex is taken as plain text. Also accepted:
	_-A_, _-B_, _-c_, _-l_, _-o_, _-w_, _type_ (a language or an extension), _exclude_,
	_multiline_, _literal_, _head_limit_ and _offset_. _path_ may be a glob or a list. A model's
	pattern that finds nothing is tried with GNU grep's \\|, \\< and \\>.

*find* pattern [path] [all]
	Up to 1,000 files, and folders with files in them, that match a glob with
	\*, ?, [a-z], {a,b} and \*\*. One with no slash matches at any depth, and a
	leading ! inverts it. Without _all_, *grep* and *find* skip what
	_.gitignore_ names, and _node_modules_. Both skip _.git_ and symbolic links.

*ls* [path] [all]
	Up to 1,000 entries, folders first; dotfiles only with _all_.

*fetch* url [offset]
	An http or https page of up to 10 MiB, within 30 seconds: HTML as readable
	text with its links numbered, by *w3m*(1); other text as it is; or an image.
	A long page is read in parts, from the line _offset_. The host needs a grant
	like any other, and so does one that it redirects to. A server that the
	session's own tools started needs none.

*terminal* [name] [command] [keys] [wait] [timeout] [kill] [allow_read] [allow_write] [allow_host] [allow_ssh] [allow_git_hooks]
	A confined shell on a pseudo-terminal, which lasts until it is killed or the
	session ends, and which the user can join: see *agent-term*(1). The first
	_command_ for a _name_ (by default *main*) starts it, with no _~/.bashrc_. The
	command is typed, and then _keys_, or else Enter.

	So that hooks and rules see what will run, text goes in _command_: _keys_ may
	hold one character, and only without a command. Unless a program is reading
	single keys, a terminal takes only whole lines, C-c, C-d, C-z and C-\\. The
	shell keeps no history. A program that does read keys, another shell for one,
	can be sent its text in parts, and guards see each part alone. A whole line
	that the program leaves unread goes to the shell.

	The result is the output since the last, as a person would have seen it
	(100 lines from its start and 400 from its end), or the screen of a
	full-screen program. It comes when the command ends, with its status; at a
	line that matches _wait_; after _timeout_ seconds (120); or, with no _wait_,
	when what was typed makes a program wait for input. With neither _wait_ nor
	_timeout_ it comes after 3 seconds of quiet or 30 in all, and at once if
	nothing was typed. The command goes on running, after a cancel too.

	The call that starts a shell may ask for more, as with *bash*, and the shell
	keeps that for life. While *sandbox* or an *allow_* setting differs from when it
	started, it takes no input from the model.

## Jobs

In a session, a command that passes its timeout goes on as a job, and so does one
with _run_in_background_, after half a second. Its end, status and last output come
with the next result of any of these tools, or else with the next message. A command
that starts with *wait* _ID_ waits for that, up to its own timeout; *kill* _ID_ stops it.
The rest of that command gets the job's status. It is not known if the job ended earlier, had
other grants, or began before a change in the home folder or _/etc_; a rest that starts with *&&*
or *||* is then not run.
There can be 16 jobs. A command is stopped at its timeout instead if *agent-tool*
runs alone, or if an end hook must see its output.

What a command leaves running with *&* is listed, and prints to a file that the
result names. Its end is told in the same way, without a status, and *wait* _PID_
works for it. So is the end of a command that was left running in a *terminal*.

## Small windows

Where the model's window is known, the results of one reply share two thirds of what
is free before a compaction, or else a fifth of the window. Each is cut to its share,
and to no less than 1 KiB.

## Changing files

A file is locked, with *flock*(2), from its reading to its saving, so calls,
subagents and other agents go one at a time. If an editor saves it meanwhile, the call
is made again on what that wrote. A call gives up after 30 seconds.

Mode, owner, extended attributes, ACLs, hard links and symbolic links stay. The
change is atomic unless the file has several names, or a new file beside it
cannot be given all of those; then it is written in place.

A byte-order mark and UTF-16 stay, and in a session *write* keeps CRLF. A file in
another encoding, such as Latin-1 or Shift-JIS, or one that declares such an
encoding, takes only ASCII. From the command line *write* makes it UTF-8, and
says so.

## Syntax errors

If a change leaves a file with a syntax error that it did not have, the file is
saved and the result quotes the error. JSON is always checked. Python and TOML
(by *python3*), JavaScript without JSX (*node*), Go (*gofmt*), Rust (*rustfmt*), Ruby,
PHP and shell scripts (*bash*) are checked where that program is installed outside
the workspace. A checker is confined, only parses, and gets 5 seconds and files
of up to 2 MiB.

## Secrets

In results, deltas, spill files, diffs and attachments, each known secret is
shown as *[secret:*_NAME_*]*. Programs still read the real files, and one call from
the command line is not masked. This guards against accidents, not against a model
that encodes what it reads. The known secrets are:

- the providers' keys, and the variables that tools are not given; in any other that
  *env.pass* does not name, a vendor's key or a token in a URL's query;
- in the workspace's _.env_, _.env.\*_, _\*.env_, _.envrc_, _.flaskenv_, _.dev.vars_
  and _.npmrc_, but not in examples and templates: the passwords and tokens in URLs,
  the values of names such as *API_TOKEN*, and any value that looks random or like a
  vendor's key. These files are looked for among the first 20,000 entries of the
  tree, and a _.env_ file wherever a call or its output names one. The earlier values
  that *git diff* or *git show* prints of such a file are masked in the result;
- the last 1,000 values that were found in those files, in any session in this workspace, wherever
  they have since been moved. Their hashes are kept in _$XDG_STATE_HOME/agent/trust/\*/masks.json_;
  delete that to forget them.

A password that is short or a common word is masked only where it follows its
name. *edit* and *write* work on the masked text and put each value back. They
refuse a mask whose secret is not in that file, and a command with a mask in it
is not run.

# CONTEXT

Below, _CONFIG_ is _$XDG_CONFIG_HOME/agent_. A project's _.agent_,
_.agents/skills_ and _.claude/skills_ are read only once it is trusted. Files may
be UTF-8 or UTF-16, with any line ends, of up to 4 MiB. Bytes that are neither are
read as Windows-1252, with a warning. What a project's link leads to, and every
attachment, is read under the tools' policy.

The system prompt holds no clock, so the same files give the same bytes. Its
parts are:

*base*
	*--system-prompt*, else _.agent/SYSTEM.md_, else _CONFIG/SYSTEM.md_, else ours.

*appended*
	Each *--append-system-prompt*, else _APPEND_SYSTEM.md_ from the same places.

*project*
	_AGENTS.md_, or else _CLAUDE.md_, from _CONFIG_, each folder from / down to
	the workspace, and _.agent_; with what they import, and Claude Code's and
	Codex's other files: see *agent-switching*(7). *context_fallbacks* lists names
	to try in a folder with neither, and *context_excludes* globs for files to
	leave out.

*skills*
	The name, description and place of each skill.

*workspace*
	The working directory.

## Bearings

A message that starts a run is preceded by a note for the model: the date, the
system, the branch, the uncommitted files, the top-level names, what may be written
and reached, and whether anyone can be asked. Later messages repeat only the lines
that have changed. *git status* runs confined and without the repository's monitor
and filters. Only the branch is given if that takes over half a second, or if git's
index is over 1 MiB, which is about 10,000 files.

The instructions of a folder below the starting one come with the first result of a
call whose path or command names something in it, unless the session has seen them as
they are now.

## Skills

A skill is a folder with a _SKILL.md_, or a Markdown file at the top of a folder
of skills. They are looked for in _CONFIG/skills_, _~/.agents/skills_,
_~/.claude/skills_ and _~/.codex/skills_; the project's _.agent/skills_,
_.agents/skills_, _.claude/skills_ and _.codex/skills_; *skills.extra_dirs*; and *--skill*. The first of a name wins.

The front matter needs a *description*. *name* defaults to the folder's, and
*disable-model-invocation: true* keeps the skill from the system prompt.
*allowed-tools* grants the model nothing. */skill:*_NAME_ _TEXT_ sends the skill,
then the text. One in another agent's folder is */*_NAME_ too, and is filled in
as *agent-switching*(7) says.

One skill is built in, where *bash* is on offer: *agent-web*, a line that sends
the model to *agent-web skill*. See *agent-web*(1).

## Templates

_CONFIG/prompts/NAME.md_, or else _.agent/prompts/NAME.md_, is sent for */*_NAME_
_ARGUMENTS_. *$1* to *$9* stand for the words, which quotes may group, and *$@*
and *$ARGUMENTS* for all of them. With none of these, the arguments follow the
text. The front matter may give a *description* and an *argument-hint*.

## Attachments

After a path, *:2*, *:2-3* or *#L2-L3* chooses lines.
*@*_PATH_ or *@"*_PATH_*"* in a message attaches that image, or the first 256 KiB
of that text. A word that names no file is left alone.

# OPTIONS

*--workspace* _DIR_
	Work in this folder, whichever is current or a supervisor names. It is for a
	stage on another machine: see *agent-cookbook*(7).

*--tools* _A,B_
	Offer only these tools.

*--system-prompt* _TEXT_, *--append-system-prompt* _TEXT_
	Replace the base system prompt, or add to it. _TEXT_ is a file if there is one of
	that name. The second may be repeated.

*-C*, *--no-context-files*
	Do not read _AGENTS.md_ or _CLAUDE.md_.

*--skill* _PATH_
	Load this skill, or folder of skills. May be repeated.

*-S*, *--no-skills*
	Load only the skills that *--skill* names.

*-a*, *--approve*, *-N*, *--distrust*
	Trust the project until the program exits, or do not.

*--sandbox* _LEVEL_, *--allow-read* _PATH_, *--allow-write* _DIR_, *--allow-host* _HOST_, *--allow-registries*, *--allow-ssh*, *--allow-gpg*, *--allow-git-hooks*, *--tool-processes* _N_, *--tool-memory* _MIB_
	See *agent-security*(7).

# SETTINGS

*tool_exec_mode*
	*parallel*, the default, or *sequential*, which runs one call at a time and
	holds if either config file says it.

*tool_exec_overrides*
	The same for single tools, as in *{bash: parallel}*.

*syntax_checks*
	More checkers, as in *{"\*.lua": "luac -p -"}*. The first glob that fits gives a
	shell command, which runs confined in the workspace with the file's text on
	stdin, and fails if that does not parse. An empty command turns a check off.

*skills.disabled*, *skills.extra_dirs*
	Names of skills to leave out, and more folders of skills.

*tools*, *system_prompt*, *append_system_prompt*, *skill_paths*
	As their options; the last is *--skill*.

*context_files*, *discover_skills*
	False is the same as *-C* and *-S*.

# EXIT STATUS

For one call: a command's own status; 124 if it timed out; 3 if policy refused
the call; 2 for a usage error; 1 for any other failure, or if *grep* found nothing.

# EXAMPLES

```
agent-tool write path=src/hello.sh content='echo hello'
agent-tool edit path=src/hello.sh old_text=hello new_text=goodbye
agent-tool bash command='sh src/hello.sh' timeout=10
agent-tool prompt | jq -r .text
```

# SEE ALSO

*agent*(1), *agent-config*(5), *agent-protocol*(7), *agent-security*(7)
