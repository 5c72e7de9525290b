agent-config(5)

# NAME

agent-config - the agent's settings, and where it keeps things

# DESCRIPTION

Settings are one YAML mapping, which all of the agent's programs read:

```
model: qwen3-coder
base_url: http://localhost:8080/v1
context_window: 32768    # only where neither our table nor the server knows it
allow_write: [~/notes]
hooks:
  tool_execution_start:
    - if: {tool: bash, command: git push}
      command: ~/.config/agent/guard.sh
```

*agent config* reads and saves them, and *agent config show --all* lists every one.
No program writes the file unless you tell it to.

# FORMAT

A file is UTF-8, or UTF-16 with a byte-order mark, with any line ends, of at most
4 MiB with its aliases expanded. Keys and choices may be in any letter case. A key
with no value is not set.

Each key has a type, so *model: 4.10* is a name and *sandbox: off* a choice. A truth
value is *true*, *yes*, *on* or *1*, or *false*, *no*, *off* or *0*. A number has no unit or
separator. A lone element will do for a list; one with a comma needs quotes, so
that a list without its brackets is noticed. In a path, a leading *~* is your home.
A dotted name in this manual, such as *env.pass*, is a key within a key.

An unknown key, a key that is set twice and a wrong type are errors that give the
file and line, and the nearest valid key. Nothing runs until they are mended, so
a slip never drops a restriction.

# FOLDERS

The starting folder
	Commands run there, and relative paths start there. *-c* continues its last
	session or, if it has none, the workspace's newest.

The workspace
	What tools may write: the root of the git work tree that holds the starting
	folder. It is the starting folder itself if there is no such root, or if the
	root holds your home folder, is open to all as _/tmp_ is, or lies past a mount
	point or *GIT_CEILING_DIRECTORIES*. Stored answers and pins belong to it.

The project
	The folder whose _.agent/_, skills and _.mcp.json_ are read, and that you
	trust: the workspace. A folder between it and the starting folder takes its
	place if it has such files, and either the root has none or you have already
	decided on that folder. Files that are passed over are named in a notice.

# LAYERS

From the weakest to the strongest:

. The default
. Claude Code's and Codex's files, unless *claude_settings* is false: see *agent-switching*(7)
. Your config, *$XDG_CONFIG_HOME/agent/config.yaml*
. The project's config, *.agent/config.yaml*, once trusted
. The chosen *profile*: see *agent-loop*(1)
. Variables
. Flags

A project may set only the keys that cannot redirect a request, replace a stage or
widen confinement, such as *model* and *hooks*. Any other key there is an error.
A key from *AGENT_API_KEY*, *api_key_file* or *api_key_command* is used with a
project's *model* only if you have set *provider* or *base_url*, since the name would
otherwise pick the vendor. *agent*(1) describes trust.

Layers merge by these rules:

*Override*
	For a single value, the strongest layer wins. Mappings merge key by key.

*Concatenate*
	Lists are joined, yours first, so a project cannot remove your hooks. A list
	that means one thing, such as *tools* or a stage's command, is replaced.

*The stricter wins*
	A project cannot take back a restriction in your config, such as
	*tool_exec_mode: sequential*. A flag can.

# KEYS

[[ *Subject*
:[ *Keys*
:[ *Page*
|  Starting, trust
:  *resume*, *trust*
:  *agent*(1)
|  The model
:  *model*, *api*, *base_url*, *context_window*, the API key, thinking
:  *agent-stream*(1)
|  Runs
:  *stages*, *max_turns* and other limits, compaction, profiles
:  *agent-loop*(1)
|  A server
:  *server*, *server_token_file*, *reconnect_delay*
:  *agent-serve*(1)
|  Tools, context
:  *tools*, *tool_exec_mode*, *syntax_checks*, skills, the system prompt
:  *agent-tool*(1)
|  Confinement
:  *sandbox*, *allow_write*, *env*, hosts
:  *agent-security*(7)
|  Undo
:  *checkpoints*, *checkpoint_limit*
:  *agent-undo*(1)
|  Policy
:  *hooks*, permissions, plugins
:  *agent-hook*(1)
|  MCP servers
:  *mcp*
:  *agent-mcp*(1)
|  The screen
:  Layout, themes, key bindings
:  *agent-tui*(1)

*stages* replaces a stage with any command that speaks *agent-protocol*(7), as
*stages: {tool: [ssh, host, agent-tool]}* does.

# VARIABLES

*AGENT_MODEL*, *AGENT_PROVIDER*, *AGENT_API*, *AGENT_BASE_URL*, *AGENT_PROFILE*
	The settings of those names. An empty one is not set. *agent-tui*(1) and
	*agent-serve*(1) have more.

*AGENT_API_KEY*
	The key, which is never taken from a flag. *agent-stream*(1) lists its other
	sources.

*XDG_CONFIG_HOME*, *XDG_STATE_HOME*, *XDG_CACHE_HOME*, *XDG_RUNTIME_DIR*
	The folders below. The first three default to *~/.config*, *~/.local/state*
	and *~/.cache*. A relative value is ignored.

# FILES

*$XDG_CONFIG_HOME/agent/*
	*config.yaml*, keys (mode 0600), *AGENTS.md*, *SYSTEM.md*, *APPEND_SYSTEM.md*,
	*skills/* and *prompts/*.

*.agent/* in a project
	The same, without keys.

*$XDG_STATE_HOME/agent/*
	*sessions/*, *checkpoints/*, *grants/*, *history.json* and *trust/*. The last
	holds a folder for each project, named by the SHA-256 of its path, with
	*decision.json* and *pins/*.

*$XDG_CACHE_HOME/agent/*
	*tools/*, the caches that confined tools may write; and pasted or uploaded
	files, which they can only read.

*$XDG_RUNTIME_DIR/agent/*, else the state folder
	A socket for each running session, and one for *agent-term*(1).

# SEE ALSO

*agent*(1), *agent-protocol*(7)
