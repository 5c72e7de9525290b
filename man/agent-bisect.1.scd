agent-bisect(1)

# NAME

agent bisect - find the prompt that broke something

# SYNOPSIS

*agent* *bisect* [*--session* _ID_] [*--timeout* _SECONDS_] *--* _COMMAND_...

# DESCRIPTION

Names the first prompt of this folder's last session after which _COMMAND_ fails, and prints that
prompt's diff. Like *git bisect*, it assumes that what once failed goes on failing. Each verdict,
and the end of the failure's output, goes to stderr.

Each run has a fresh copy of the workspace, ignored files included, in which the later prompts have
been taken back from their checkpoints. It is confined, and cannot write your tree. So the disk
needs room for one copy. No model is needed, and no git.

What you changed yourself is in every copy, except in files that a later prompt changed too. _.git_
stays as it is now, and a prompt that has no checkpoint is taken to have changed nothing. A command
that is missing counts as failing, and so does one that takes longer than *--timeout*: 600 seconds,
or 0 for no limit.

# EXIT STATUS

0 if a prompt was named; 1 if the command passes now, or fails before the first prompt too.

# SEE ALSO

*agent*(1), *agent-undo*(1), *agent-cookbook*(7)
