agent-security(7)

# NAME

agent-security - what confines the agent's tools, and what does not

# DESCRIPTION

The sandbox limits what a mistaken or misled model can do through its tools. It
is on for every tool, as root or not. It uses no namespaces and no privileges, so
it needs no set-up in a container or on Ubuntu 24.04. *agent-tool policy* prints
the policy for the current folder and what enforces each line, and
*agent-tool run* puts any command under it:

```
agent-tool run -- make test
```

A tool *can*
	read the system and, in the home folder, what builds need (see *The home
	folder*); write the workspace, its git folder
	(in a linked worktree or a subfolder too), _/tmp_, _/dev/shm_ and
	_$XDG_CACHE_HOME/agent/tools_; and serve on loopback or a Unix socket, to the
	user and to its session's other tools. A server that binds every address
	is still served only to this machine.

A tool *cannot*
	change anything elsewhere, be it a mode, owner, time or attribute; read the
	rest of the home folder; read, under any grant of a folder above them, the
	agent's keys, config or state, or other programs' keys (_~/.ssh_, _~/.aws_,
	_~/.gnupg_, _~/.netrc_ and about forty more); leave git hooks behind; open disks or other terminals;
	reach a host, port or Unix socket that its session did not open; signal, trace
	or read the environment of other processes; type into the terminal; or outlive
	the agent, even one that is killed.

A tool *may ask*
	for a path to read, a folder to write or the SSH agent, before it runs. A command
	that reaches for a host or a local port, or sets up a git hook, waits while the user
	is asked and then goes on; so does a job or a terminal, and timeouts pause. The user
	allows or denies, once (for that command) or always. "Always" is kept for the project in the
	state folder: see *grants* in *agent-hook*(1). With nobody to ask, it is
	refused and the message names the flag. No grant reaches the agent's own
	files, sockets or ports.

A result says what was refused and which grant would allow it. Nothing is run
again unconfined. Landlock gives no notice of a refusal, so a path is named only
if the policy is the cause and the output complains of it, or a command that failed tried to change it.

# SETTINGS

A project's config can set none of these.

*sandbox*, *--sandbox* _LEVEL_
	*workspace*, the default; *read-only*, where the workspace cannot be written;
	or *off*, where only the rule about outliving the agent remains.

*allow_read*, *--allow-read* _PATH_
	A file or folder that tools may read. *--allow-read ~* opens the home folder,
	but for the keys.

*allow_write*, *--allow-write* _DIR_
	A folder that tools may write. It is made if it is missing.

*allow_host*, *--allow-host* _HOST_[:_PORT_]
	A name, *\*.*_domain_, an address, *localhost:*_PORT_, or the absolute path of
	a Unix socket. Without a port, any port.

*allow_registries*, *--allow-registries*
	Opens the package registries: see *Package managers*. It is off by default, since a
	registry is also a way out. A question about a registry offers it as an answer.

*allow_ssh*, *--allow-ssh*
	Lends the SSH agent and, in _~/.ssh_, _config_, _known_hosts_, _allowed_signers_ and public keys, and sends git's
	*ssh* through the proxy. The host needs its own grant. Keys stay unreadable.

*allow_gpg*, *--allow-gpg*
	Lends GnuPG's agent through its restricted socket, which signs and decrypts but exports
	no key, and your public keys. *--allow-ssh* does the same for SSH signatures.

*allow_unconfined*
	Whole commands, compared exactly, that may run outside the sandbox unasked. See
	*The way out*.

*tool_processes*, *--tool-processes* _N_; *tool_memory*, *--tool-memory* _MIB_
	See *Runaways*. The defaults are 4,096 and three quarters of the memory; 0 is no limit.

*allow_git_hooks*, *--allow-git-hooks*
	Lets tools add git hooks, and git config that runs commands. See *Git*.

*env.set*
	A map of variables to give tools.

*env.pass*
	Variables to keep. Otherwise one is removed if its name looks like a secret's
	(*KEY*, *TOKEN*, *SECRET*, *PASSWORD* and the like) or it holds a URL with a
	password. You and the model are told the names with a session's first command,
	and again when a command or its output mentions one. *agent-tool policy* lists
	them.

*AGENT_LANDLOCK_ABI* in the environment caps the Landlock ABI, to try what an
older kernel would do.

# MECHANISMS

## Files

Landlock decides what may be read and written. It can only grant, so a folder
that holds something denied is granted entry by entry, and nothing can be added
directly to it. Hence a workspace that holds the home folder starts read-only, and
if the home folder lies under _/tmp_, tools get a *TMPDIR* of their own instead.
A file beside closed ones has a rule of its own, so a job or terminal that started
earlier cannot read it once it is replaced, and keeps its space in use once it is deleted.
Git's config stays readable.

*XDG_CACHE_HOME* and ccache's folder point into the tools' cache, which all projects share.

Root keeps only *CAP_DAC_OVERRIDE*, *CAP_FOWNER* and *CAP_CHOWN*, and *sudo*
gains nothing. Root's tools are also kept from the keys in every other user's home,
and from the system's: _/etc/shadow_, the SSH host keys, _/etc/ssl/private_ and others.

## The home folder

It is closed, and so is _/home_ if yours is there or is _/root_. Tools can list
names, and read only:

- The folders on *PATH*, and what the links in them lead to. A _bin_ brings its
  parent if that has a _lib_ and is no project (it has no _.git_ or _.env_).
- Version managers and fetched packages in their usual places (rustup, pyenv, nvm,
  mise, asdf, Cargo, Go, npm, Maven, Gradle and others), and what variables such as
  *JAVA_HOME*, *VIRTUAL_ENV* and *SSL_CERT_FILE* name.
- Git's config and the files that it names; linters' and formatters' settings; and,
  in the folders above the workspace, the files that programs look for there, such
  as _.editorconfig_ and _.tool-versions_. The settings of pip, uv, Go, Yarn and their
  like are readable only if they hold no password or token. One in git's or Cargo's
  config, the workspace's _.git/config_ included, is masked.
- Your skills, and the files that clients have uploaded to this session through *agent-serve*(1).
- A path that you type in the terminal interface, for the rest of the session. It
  must start with _/_, _~/_ or _../_, and not be the home folder itself. One in an
  argument, in piped text or from another client is not granted.
- If you start in the home folder itself, what is not hidden there, but for _snap_.

*read* and *grep* ask for anything else, and *bash* can with _allow_read_.
*agent-tool policy* prints the list for this machine.

## Package managers

npm, pnpm, Yarn, pip, uv, Cargo, Go, Maven and Gradle each get a folder in the tools' cache,
by *CARGO_HOME*, *GOPATH*, Maven's *user.home* and so on. Tools never write your caches, so
nothing that they fetch or alter is later run from there. When a tool first uses
its cache, the packages in yours are linked into it; pnpm and uv start empty, and
Gradle, which has a folder for each project, reads yours in place.

Your settings (_~/.npmrc_, _pip.conf_, _uv.toml_, Cargo's _config.toml_, Go's _env_,
_settings.xml_, Gradle's own keys in _gradle.properties_) are copied there without
their secrets. A copy keeps switches, numbers, paths, URLs without their logins and queries, and
other text only under keys that are known to take it. A token in a URL's path becomes *WITHHELD*,
and is masked wherever else it shows, as in a lock file. It is known by its place (as at Gemfury,
Cloudsmith, packagecloud, Anaconda and MyGet), or by being 16 or more characters that look random.
_init.gradle_ is copied only if it mentions no secret. So a mirror that needs a login or a token refuses
tools, unless *env.pass* gives them one. Yarn goes without a _.yarnrc.yml_ that holds a secret, and
is handed such a _.yarnrc_ without it. For that, most files that tools open cost a call to the warden,
which a token in _~/.npmrc_ does not.

*--allow-registries* opens port 443 of the npm and Yarn registries, PyPI, crates.io, Go's
proxy and checksum database, Maven Central and Gradle's plugins, and the mirrors that those
settings or variables such as *GOPROXY* name. A project's files add none.
*agent-tool policy --allow-registries* lists them. Code hosts and general storage, to which a
few downloads are sent on, need their own grant.

## The warden

An unconfined process starts the tools, adopts their orphans and ends them when
the agent goes, however it goes: each process gets *SIGTERM*, and *SIGKILL* 2 s
later. A seccomp filter hands it the calls that Landlock cannot judge. It
makes each socket, and itself connects, listens, and changes modes, owners, times
and attributes, on the arguments that it checked. It also opens a tool's own
pseudo-terminals for it. The filter refuses io_uring, user
namespaces, the kernel's keyrings, BPF, perf events and 32-bit programs.

A call that the warden hears of, such as *mkdir*(2) or *socket*(2), would fail with
*EINTR* if a handler without *SA_RESTART* ran before the warden had picked it up. So a
process with such a handler is traced until it execs, and shows a *TracerPid*; a debugger
can still take it over. The gap stays for handlers of SIGINT, SIGTERM and SIGQUIT, for
those of real-time signals past 35 that are set without asking for the old one, where
*ptrace*(2) is forbidden, and on processors other than x86-64.

## The network

Tools have no DNS. UDP works between the session's own sockets and to a granted local
port, and to port 53 only by a grant; before Landlock ABI 10, only with *sendto*(2) and *sendmsg*(2). *https_proxy* and its kin point at the warden's
proxy, which connects to granted hosts and checks the address that a name
resolves to: a name never leads to loopback or a link-local address, nor a
wildcard to a private one. If the user has an HTTP proxy, requests go on through
it, and then it does the resolving. A program that ignores proxies can reach a
granted address or local port directly.

## Git

Git's own files are writable, so that *init*, *remote add* and *checkout --track*
work. But in every repository in the workspace or a granted folder, the warden
asks about a hook, and config that runs a command (*core.fsmonitor*, *core.hooksPath*,
*alias.\**, *filter.\**, *include.\** and others). Without a yes, the command fails with "Operation
not permitted", and the repository is as it was. An existing config can be replaced,
as *git config* does it, but not written in place. The warden hears only of tools'
changes, so yours are never touched.

Git LFS needs no answer: its own hooks and filter are recognised. So are the hooks in
your *init.templateDir*. Husky, pre-commit and their like take one answer.

A new repository's config cannot be judged until it has been written, as by *cp* or
*tar*. If it runs a command, it is renamed, and a note takes its place that makes git
stop there. The result and _$XDG_STATE_HOME/agent/quarantine.log_ give the command
that restores it.

You are told of each of these, under *-p* too, and of any difference in the
workspace's hooks and such config between a command's start and its end, whoever made
it.

## The way out

For what no grant allows, such as *sudo* or a container, the model may call *bash* with
_unconfined_. You see the whole command and are asked each time: there is no "always", and no
permission rule, mode or hook answers for you. With nobody to ask it is refused, unless
*allow_unconfined* lists that very command and the level is not *read-only*. Secrets still leave
its environment, and it ends with the agent. Undo covers what it changes in the workspace,
by the scan in *agent-undo*(1). It runs what tools have written, so list no command that takes
its orders from the workspace, as *make* does.

## Runaways

Four times a second, the warden checks the processes and the private memory of what it
started: a runner's commands and jobs, or one terminal's. Past a limit it kills the heaviest process group, or all
if that is not enough, and the result says why. Between checks, *RLIMIT_NPROC* holds an ordinary user's
fork bomb, and the kernel is told to kill tools first if memory runs out. No cgroup is used.

## Plugins

A plugin reads only the system's programs and libraries and its own files. It
writes nothing, has no sockets, and sees only *PATH* and the locale.

## Kernels

[[ *Landlock ABI*
:[ *Linux*
:[ *Difference*
|  none
:  before 5.13
:  Tools do not run without *--sandbox off*
|  1
:  5.13
:  No renaming or linking across folders (*EXDEV*), which breaks cargo
|  below 3
:  before 6.2
:  The warden decides truncation
|  below 6
:  before 6.12
:  The warden decides all signals
|  below 9
:  before 7.1
:  No datagram socket pairs

The warden needs Linux 5.14, and the kernel's socket diagnostics to recognise a
session's servers.

The whole test suite runs on x86-64 with Linux 7.3 (ABI 11). The tests that depend on the
kernel also pass under QEMU, on one processor and ext4, with Debian 12's builds of 6.1
(ABI 2) and of 6.12 (ABI 6, Yama's *ptrace_scope* at 1). They are those of the sandbox, in
_tests/confine_, and of undo: _journal.bats_ and _scan.bats_ in _tests/agent-tool_, and
_tests/agent/undo.bats_. On 6.1 two are skipped, which need Landlock's rules for ports and
for signals. ABI 1 and 4 were tried only by the cap, and Docker's profile only as a filter
that imitates it.

A process can have only one such broker. Under another, such as a second agent's,
or WSL2's with mirrored networking, files stay confined, git hooks are reported but not refused, and metadata and
signals are left to the outer sandbox. There are no UDP or Unix sockets. From ABI 4, TCP is held by Landlock's port rules: the
proxy's port, granted local ports, and the kernel's ephemeral ports on which nobody listened at the start. Such a
rule names no address, so those ports are open on every host, and a server that binds every address serves other machines. Under a second
agent, tools reach what its tools can. *agent doctor* says when this is so.

# WHAT IS NOT PROTECTED

- What a tool can read may go to the model's provider and to granted hosts. That
  includes all of a folder that you grant, but for the listed keys that were there when
  the command started. The names of denied files can be listed, and other processes'
  command lines read. A second path to a key, by a hard link or a bind mount, opens both.
- What a tool writes in the workspace runs unconfined when the user runs it: a
  Makefile, _.envrc_, hooks that *core.hooksPath* already keeps there, or a program in
  a folder on the user's *PATH*. The editor, the clipboard's helper and a replaced stage
  are found on that whole *PATH*.
- A program written to race the warden's check can leave a hook. That is reported
  if it is in the workspace's own repository and a command is under way.
  In _/tmp_, only a _.git_ that is older than the agent's start is guarded.
- Other programs' files in _/tmp_ and _/dev/shm_, and System V IPC, are as open as
  their modes make them. Tools can lower other processes' priority.
- CPU, disk and files in memory are not limited, and the kernel is trusted.

# HOOKS AND MCP SERVERS

These are the user's own programs, and run unconfined. To keep them from running what
a tool has written:

- A server from the user's config or an editor starts in a folder that tools cannot
  write, unless its *cwd* says otherwise. Hooks and a project's servers start in the
  workspace.
- Entries that are relative or that tools can write are taken out of *PATH*,
  *LD_LIBRARY_PATH*, *PYTHONPATH*, *NODE_PATH*, *PERL5LIB*, *RUBYLIB*, *CLASSPATH* and
  *VIRTUAL_ENV*. Name a program there by its path, as _.venv/bin/ruff_. The same goes
  for a plugin's *curl* and WASI runtime, and for *api_key_command*, which has no pins.
  The folder of the agent's own programs is only moved to the end of *PATH*.
- In the workspace, *PYTHONSAFEPATH* is set, so Python 3.11 and later import nothing
  from there, nor from beside a script, unless it is pinned as below.
- Files that tools can write are pinned, as *agent*(1) describes: those that the command
  names; for a Python script or *python -m*, the package and the modules beside it; for
  *npx* and its like, _package.json_, _.npmrc_, _node_modules/.bin_ and the named
  package; for *uv* and *uvx*, _pyproject.toml_, _uv.toml_ and _.python-version_.
- Before a folder is granted, the files in it that commands name are pinned, and so
  are the folders in it that are on those search paths, *VIRTUAL_ENV* aside. One that
  then changes is taken out of the path until *agent trust* accepts it. These pins
  outlast the grant.

A pin is a hash of a file's content, checked before each start. It shows that the
file has not changed since it was first seen, and no more. It does not cover:

- What the file held at first. Read a guard before you name it.
- What those files go on to load: a package's dependencies, a virtual environment, a
  script that a script runs, a linter's config. A hook such as *make test* runs the
  project's code by design; write *agent-tool run -- make test* to confine it.
- A name that the command computes, or finds with a glob.
- A change between the check and the start, or while the command runs, which a
  background job could make.
- What another project's tools write: pins are kept for each workspace. Nor what an
  earlier session with *--allow-write* left on a search path.

A guard in the config folder, which no tool can write, needs no pin.

# REDACTION

What a *tool_execution_end*, *input* or *before_agent_start* hook takes out of a
result or a prompt is never sent to the model, shown to a plugin, or written to the
session, a spill file or the history of prompts. A hook sees only that result or
prompt, so it has no effect on:

- Files. A checkpoint has what tools changed as it was before, _.env_ included. It is kept in
  the state folder, which only the user can read. See *agent-undo*(1).
- What a command writes by itself, and what the model says or puts in a call.
- Text that is still unsent when the terminal interface ends, which is saved as a draft.

# WHAT GETS IN THE WAY

A pseudo-terminal that a tool has made can be opened by name for reading and
writing, but becomes a controlling terminal only by *TIOCSCTTY*. A shell in it
cannot redirect to its name or to _/dev/stderr_; *>&2* works.
*--allow-write /dev/pts* lifts both limits, and opens the user's terminals too.

No grant lets a program make new entries directly in the home folder, as old versions of nyc do.
Give it another *HOME*.

Cargo builds dependencies again, and pnpm asks to reinstall, when you and a tool alternate
in one checkout, since each has its own cache.

# SEE ALSO

*agent*(1), *agent-tool*(1), *agent-hook*(1), *agent-plugin*(7), *landlock*(7),
*seccomp_unotify*(2)
