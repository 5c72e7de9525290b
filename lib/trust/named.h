/* named.h: the files that a command may run, or read as code, going by its words. */
#pragma once

#include "trust/digest.h"
#include "json/json.h"

/* A path with one of these endings stands for many files: the modules that Python would find in a
 * folder, those at any depth, and all files at any depth. */
#define NAMED_MODULES "/*.py"
#define NAMED_PACKAGE "/**.py"
#define NAMED_TREE "/**"

/* command is a line for bash, or an array of words. Returns an object, which the caller owns, from
 * each absolute path to whether it is certainly meant as a program, so that it matters even while
 * no such file exists. ~, $HOME, $PWD and $AGENT_CWD are expanded, and so is any variable in our
 * environment. Left out are the targets of output redirections, the operands of commands that
 * run nothing, such as tee, and databases and logs. It starts in folder. */
jv named_files(jv command, const char *workspace, const char *folder);

bool sets_is_one(const char *path);
/* The folder that holds a set; for any other path, itself. The caller owns it. */
char *sets_folder(const char *set);
/* Changes when one of its files does, or comes or goes. A set's folder need not exist. */
int sets_digest(const char *path, struct digest *out, struct error *err);
/* Appends a NAMED_MODULES set to files for each folder that Python needs on its path to run them:
 * a script's own, and the one that holds a package. */
void sets_add_modules(jv *files);
