/* named.h: the files that a command may run, or read as code, going by its words alone. */
#pragma once

#include "json/json.h"

/* command is a line for bash, or an array of words. Returns an object, which the caller owns, from
 * each absolute path to whether it is certainly meant as a program, so that it matters even while
 * no such file exists. ~, $HOME, $PWD and $AGENT_CWD are expanded, and so is any variable in our
 * environment. Left out are the targets of output redirections and the operands of commands that
 * run nothing, such as tee. */
jv named_files(jv command, const char *workspace);
