agent-plugin(7)

# NAME

agent-plugin - confined programs that add tools, commands and watchers

# DESCRIPTION

A plugin is a program that reads and writes one JSON object a line: any
executable, or a WASI module (_.wasm_) run by *wasmtime* or *wasmer*, whichever is
on PATH. *agent-hook*(1) starts it in the tightest confinement, whatever
*--sandbox* says. It can read its own file and the system's programs and
libraries. It has no other files, no network and a bare environment, and reaches
the world only through the host calls that it is granted. Plugins observe; only
hooks refuse.

This is a whole plugin:

```
#!/bin/sh
while read -r record; do
    case $record in
    '{"type":"configure"'*) echo '{"type":"tool","name":"now","description":"The time"}'
                            echo '{"type":"ready"}' ;;
    '{"type":"tool_call"'*) date '+{"type":"tool_result","content":"%F %T %Z"}' ;;
    esac
done
```

*agent-hook list* shows what the plugins offer, or why one was skipped.
_examples/plugins/_ in the source has one in shell with jq, and one in C for WASI.
WASI modules were tried with wasmer 7.0, and not with wasmtime.

# SETTINGS

```
plugins:
  - now
  - {path: ~/src/notes, allow_store: true, events: [message_end]}
```

An entry of *plugins* is a path, or has these keys. Any other key is an error.

*path*
	A file, or a folder whose executables and modules are each a plugin. A
	relative path is looked for in a trusted project, then in the config
	folder. The plugin's name is the file's, without its extension. One that
	tools can write is pinned by hash, as hooks are.

*max_files*
	A folder with more plugins than this, 64, is skipped.

*timeout*, *event_timeout*
	Milliseconds for a tool or a command, 30000, and for an event, 2000.

*events*
	Those of *agent-hook*(1) that it may watch.

*allow_fs*, *allow_network*, *url_allowlist*, *allow_store*, *allow_context*, *allow_tools*, *allow_send_message*
	See *HOST CALLS*. By default it has none.

Start-up warns of *allow_network* together with *events*, *allow_store*,
*allow_context* or an allowlist of *\**; of *bash* in *allow_tools*; and of
*allow_send_message*.

# REQUESTS

A plugin is sent one request at a time, as compact JSON with _type_ first. It makes
any host calls, then writes the request's closing record. It must flush each line,
and write nothing between requests. If it exits, overruns or writes what is no
record, the request fails with the end of its stderr, and it is started again for
the next. Its store, context and quotas survive that.

*configure* version name
	The first; _version_ is 1. It offers any of the following, and closes with
	*ready*. One that does not is skipped with a warning.

	*tool* name description [parameters]: the name is up to 64 letters, digits,
	*\_* and *-*. A built-in's, or an earlier plugin's, is skipped.

	*command* name description [hint]: a slash command. The name is one word
	with no *:* or */*. A built-in's is skipped, and two plugins that claim one
	both lose it.

	*watch* events: it gets those that it is also granted.

*tool_call* id name input
	Closed by *tool_result* with _content_ and perhaps _is_error_. Hooks and
	rules apply as to any tool. Past 50 KiB, the head and tail are kept.

*invoke* name text
	A command, and what was typed after it. Closed by *invoked* with one of
	_print_, _send_user_message_ and _error_, of up to 64 KiB.

*event* event payload
	Closed by *done*. The payload is a hook's, less _tool_input_, as the hooks left it, and comes
	even if one blocked; so it never holds redacted text. Nothing waits for a
	watcher. Events are dropped, and counted, while it is 64 requests behind or
	awaits a tool.

# HOST CALLS

The plugin writes *{"type":"host","call":*_NAME_*,...}* with the fields below, and
reads *{"type":"reply"}* with either a _value_ or an _error_. A call with nothing to
give has the value *""*.

*log* message [level]
	A line on the agent's stderr. _level_ is 0 (trace), 1, 2 or 3 (error).

*notify* text
	A line for the user, under the plugin's name. Ten in a run; the rest are
	errors, and are counted. What the host itself announces is free.

*fs_read* path
	With *allow_fs*. A regular UTF-8 file of up to 1 MiB whose canonical path is
	in the workspace, and is not kept from tools, as keys are, or from *read* by a
	rule's *path*, and is no dotfile of the home folder. Hooks see only *call_tool*.

*http_get* url
	With *allow_network*, and the host in *url_allowlist*: *a.com* is that host
	and its subdomains, on any port; *\*.a.com* is its subdomains; *\** is any.
	Only http and https, 10 s, 1 MiB of UTF-8, and no redirects. A status other
	than 2xx is an error. The resolved addresses are checked: a private one
	needs an entry that is the very host, and a loopback or link-local one an
	entry that is the address itself, or *localhost*.

*store_get* key, *store_set* key value
	With *allow_store*. Strings, kept in
	_$XDG_STATE_HOME/agent/plugins/NAME/store.json_. An absent key reads as
	*""*, and setting that removes one. Up to 1 MiB, 1000 keys and 128
	characters in a key; a refusal stores nothing. Two plugins with one name and
	a store are both skipped.

*set_context* text
	With *allow_context*. Replaces its part of the system prompt, which is
	headed by its name; *""* clears it. Past 4 KiB the old text stays. Every
	change is announced.

*call_tool* name [input]
	With the tool in *allow_tools*: *read*, *write*, *edit*, *bash*, *grep*,
	*find*, *ls* or *fetch*. The call is announced, passes the hooks and rules, runs
	confined for at most 30 s, and is not stored. The value is
	*{content, is_error}*; a blocked call is an error. The plugin's own clock
	stops meanwhile. It needs *agent-loop*(1), and is refused during
	*configure*.

*send_user_message* text
	With *allow_send_message*. Shown with the plugin's name; it steers the run
	under way, or starts one. One at a time, none during a run that it started,
	20 in a session, and none where there is no user to ask, as with *agent -p*.

# SEE ALSO

*agent-hook*(1), *agent-protocol*(7), *agent-security*(7)
