agent-tutorial(7)

# NAME

agent-tutorial - a first day with the agent

# SET UP

Run *agent init*. It asks for a provider, a model and a key, tries them, and saves
them. If something fails later, *agent doctor* says what is wrong and how to fix it.

If you have used Claude Code or Codex, your instructions, commands, rules and hooks
work where they lie. See *agent-switching*(7).

Make a small project to practise on. It has a bug: 1900 was no leap year.

```
git init -q
echo 'leap() { [ $(($1 % 4)) = 0 ]; }' >leap.sh
echo '. ./leap.sh; leap 2000 && ! leap 1900' >test.sh
```

# ASK FOR SOMETHING

Type *agent* in that folder. An editor appears, with a footer under it. Write this,
and press Enter:

```
Why does @test.sh fail?
```

That is a prompt, and *@* attaches a file to it. The agent now starts a run: it asks
the model, uses the tools that the model calls, and asks again, turn after turn, until
the model has an answer. All of it is saved in a session. *agent*(1) defines these
four words.

The footer says *auto* and *sandboxed*. So the model may change this project and run
commands without asking you. Those commands cannot reach the network, read most of your home
folder or change your other files. When one needs more, you are asked.

You need not wait for a run to end. Type and press Enter, and the model reads it before
its next turn. Press Tab instead to keep it until the run has ended. Esc stops the run.

# PLAN BEFORE A CHANGE

```
/plan Fix the bug.
```

In plan mode the model can read and try things, but cannot change the project. It shows a
plan and asks whether to carry it out. Press *y*, and then Enter. To have the plan changed
first, press *t* and say how, or *e* to edit it yourself.

Each edit is shown as a diff. Ctrl+O shows whatever was folded.

# CHECK THE WORK

A line that starts with *!* runs in your own shell, outside the sandbox. The model sees
its output with your next prompt. With *!!* it sees nothing.

```
!sh test.sh && echo passed
```

*/diff* shows what the last prompt changed. */review* has a second agent, which can only
read, look for faults in the working tree. If the model has left a server running, the footer
counts it, and */jobs* stops it.

# GO BACK

```
/rewind
```

This lists your prompts, with the files that each changed; so does Esc twice. Pick "Fix the
bug.", and then "Files and conversation". You are shown which files will change, and asked.
After a *y* all is as it was before that prompt, whether an edit or a command changed it, and the
prompt is back in the editor. Ctrl+C clears it.

*/undo* goes back by one step, which is a prompt or a *!* line, and */redo* goes forward again.

# BE ASKED MORE, OR LESS

Shift+Tab goes through the four permission modes, and the footer shows the one in force.
In *asks first*, edits and commands wait for you, while reads and searches do not. A question takes
a letter and then Enter, so that a stray key allows nothing.

- *y* allows it once, and *n* denies it.
- *w* allows the commands that start as this one does, from now on.
- *s* accepts all edits in this session.
- *t* denies it, and lets you say what to do instead.

# LEAVE, AND COME BACK

Ctrl+D leaves. *agent -c* goes on with this folder's last session, and *agent resume*
lists them all.

With *-p* the agent answers one prompt and exits, so it fits in a script. This goes on with
the same session, keeps the model at work until the test passes, and prints the patch:

```
agent -c -p --until 'sh test.sh' 'Fix the bug.'
agent diff
```

# TEACH IT YOUR PROJECT

The model reads _AGENTS.md_ in every session; */init* has it write one. A prompt that you
often send can become a command:

```
echo 'Run sh test.sh after every change.' >AGENTS.md
mkdir -p .agent/prompts
echo 'Explain $ARGUMENTS to a newcomer.' >.agent/prompts/explain.md
agent trust
agent -p '/explain leap.sh'
```

A project's commands and hooks are used only once you trust it, since anyone could have
written them. After they change, you are asked again.

# SEE ALSO

*agent-tui*(1) has every key and command, *agent-cookbook*(7) has recipes for scripts and CI, and
*agent-security*(7) says what the sandbox stops.
