agent-switching(7)

# NAME

agent-switching - coming from Claude Code or Codex

# THE FIRST MINUTE

Your set-up works where it lies. Nothing of theirs is changed, and their
credentials are never read, so you can go on using all three.

```
agent init      # choose a model
agent import    # Codex's config, and this project's past sessions
agent trust     # in a project: review its commands, subagents and hooks
agent doctor    # what was taken from where, and what was not
```

The first screen says in one line what was loaded. *CLAUDE_CONFIG_DIR* and
*CODEX_HOME* move _~/.claude_ and _~/.codex_ as they do there.
*claude_settings: false* leaves out all but a project's instructions, and skills.

A project's instructions, and its rules that deny or ask, hold at once. Whatever
in it can run or allow something waits for *agent trust*, and again after each
change.

Tools are confined here, so the agent asks much less: commands may change the
workspace, and cannot reach the network or most of your home folder. An *allow*
rule skips a question and never widens the sandbox. See *agent-security*(7).

# INSTRUCTIONS

These go into the system prompt, in this order. A file or a text counts once.

. _/etc/claude-code/CLAUDE.md_, _~/.codex/AGENTS.md_, _~/.claude/CLAUDE.md_ and _~/.claude/rules/_
. From each folder between / and the starting one: _AGENTS.md_, _CLAUDE.md_, _.claude/CLAUDE.md_, _.claude/rules/_ and _CLAUDE.local.md_

An _AGENTS.override.md_ replaces the _AGENTS.md_ beside it. A _CLAUDE.md_ beside
an _AGENTS.md_ is read if it imports that, or if the folder has a _.claude_.
HTML comments that start a line are dropped. *claudeMdExcludes* is heeded, a
project's once it is trusted.

The files of a deeper folder, and a rule with *paths* in its front matter, reach
the model when it first works on a file that they cover.

*@*_PATH_ outside code imports a file, relative to the one that names it, up to
four deep. From outside the workspace a project can import only Markdown that tools
may read: *--allow-read* is your consent. Files such as _.env_ are never imported.

# COMMANDS AND SKILLS

Each is typed as */*_NAME_ _ARGUMENTS_, under *-p* too. The first of a name wins:

. Our own templates: see *agent-tool*(1)
. Skills in _~/.agents_, _~/.claude_ and _~/.codex_, then in the project's
. _~/.claude/commands/_, then _.claude/commands/_. _a/b.md_ is */a:b*, and */b* if that is free
. _~/.codex/prompts/NAME.md_, as */prompts:*_NAME_
. Subagents

Where the terminal interface has the name, as with */plan*, yours is
*/command:plan* or */skill:plan*.

*$ARGUMENTS*
	All that was typed. With no placeholder in the file, it follows the text.

*$0* to *$9*, *$ARGUMENTS[*_N_*]*
	One word, which quotes may group. Claude Code counts from 0 and once counted
	from 1, so a file with neither *$0* nor an index counts from 1, as Codex's do.
	A number with no word stays as it is.

*$*_name_, *$*_KEY_
	The word that the front matter's *arguments* names; in Codex's, _KEY_*=*_value_.

*${CLAUDE_SKILL_DIR}*, *${CLAUDE_PROJECT_DIR}*, *${CLAUDE_SESSION_ID}*
	The file's folder, the project's, and the session's id.

*@*_PATH_
	Attaches that file.

*!`*_command_*`*, or a fence marked *!*
	Its output. It runs confined, for up to a minute, with what you typed quoted.
	Hooks do not see it. A rule that denies or asks refuses it, and unless
	*permission_mode* is *auto*, *allowed-tools* or an *allow* rule must name it. If
	it is refused or fails, nothing is sent. Status 1 with no complaint is no failure.

*context: fork* asks the model to hand the work to a subagent, the one that *agent*
names. *user-invocable: false* and *disable-model-invocation* are heeded.
*allowed-tools* does not approve the model's own calls, and *model* is not used;
*agent doctor* names the files that have them.

# SUBAGENTS

Each file in _~/.claude/agents/_ and _.claude/agents/_ becomes a profile, the
project's winning. The model picks one by its description, */*_NAME_ _TASK_ asks
it to, and *--profile* _NAME_ runs a whole session as one.

*tools*, *disallowedTools*, *skills* and *permissionMode: plan* carry over. A tool
such as *Bash(git:\*)* gives all of *bash*, and *disallowedTools* alone leaves only
built-in tools. It runs on the session's model, unless you set
*profiles.*_NAME_*.model*.

# SETTINGS

Claude Code's permission rules and hooks are read from _~/.claude/settings.json_, the
project's _.claude/settings.json_ and _settings.local.json_, and
_/etc/claude-code/managed-settings.json_: see *agent-hook*(1). Managed rules and
hooks are added to the others, and its locks are not enforced. For MCP servers, see
*agent-mcp*(1).

A bare *deny*, such as *WebFetch*, also hides the tool from the model. *env* sets
variables for tools, but none that is Claude Code's own or looks secret; a project's
waits for trust.

A *defaultMode* becomes the *permission_mode* *ask*, *accept-edits* or *plan*. None turns
the sandbox off. It is only a default: a mode that you chose for a session comes back with it.

Codex's _hooks.json_ is read as Claude Code's hooks are. In _rules/\*.rules_, each
*prefix_rule()* with plain words becomes a rule. Both may be in _~/.codex_ or _.codex_.

# IMPORTING

*agent import* copies what cannot be read where it lies. It lists what it took and
what it left, may be run again, and exits 1 if anything failed.

From _~/.codex/config.toml_ it takes the model, its effort and providers, MCP servers,
*project_doc_fallback_filenames*, and a sandbox or approval policy that is stricter
than ours. A setting that you have already is kept. A server's variable or header
with a name such as *API_TOKEN* is not copied: export it. A server whose tools were
limited comes over disabled. Codex's other config files, a project's among them,
are not read.

Sessions keep their ids and folders, so *agent --session* _ID_ goes on with one, on
any model. Messages, images, calls and summaries come over. Reasoning, subagents'
own transcripts, token counts and Claude Code's abandoned branches do not, nor what
is added to a session after its import. For one file, use *agent-session import*.

# LIMITS

Not read: plugins, output styles, status lines, memory, and hooks that are no
command. *agent doctor* names those that it meets in a settings file.

This was built from the two programs' documentation and from public repositories'
files. The import was tried on sessions written to that description. None of it has
been compared with the programs themselves.

# SEE ALSO

*agent-tutorial*(7), *agent*(1), *agent-hook*(1), *agent-tool*(1), *agent-config*(5), *agent-security*(7)
