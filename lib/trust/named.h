/* named.h: the files that a command may run, or read as code, going by its words alone. */
#pragma once

#include "json/json.h"

/* A path with one of these endings stands for many files: the modules that Python would find in a
 * folder, those at any depth, and all files at any depth. */
#define NAMED_MODULES "/*.py"
#define NAMED_PACKAGE "/**.py"
#define NAMED_TREE "/**"

/* command is a line for bash, or an array of words. Returns an object, which the caller owns, from
 * each absolute path to whether it is certainly meant as a program, so that it matters even while
 * no such file exists. ~, $HOME, $PWD and $AGENT_CWD are expanded, and so is any variable in our
 * environment. Left out are the targets of output redirections and the operands of commands that
 * run nothing, such as tee. It starts in folder. */
jv named_files(jv command, const char *workspace, const char *folder);
