/* rules.h: the tools and files that rules and hooks name. agent-hook judges calls by them, and the
 * tool stage withholds the files that they keep from the model. */
#pragma once

#include <regex.h>

#include "config/setup.h"

/* Whether name fits one of an array of glob patterns, under any spelling of a built-in tool. */
bool rules_name_tool(jv patterns, const char *name);

/* The files that some rules name. Starts as { 0 }, which names none. */
struct path_set {
    struct path_glob *globs;
    size_t count;
};

/* Adds a rule's "path". One that restricts is taken in each way in which it may be meant. */
void path_set_add(struct path_set *set, jv patterns, const struct setup *setup, bool restricts);
/* Adds the files that rules deny to read. With asked, those that need a question too: a search must
 * leave out the ones that its call did not name. */
void path_set_add_unreadable(struct path_set *set, const struct setup *setup, bool asked);
/* The same files as the sandbox keeps them from commands. From viewers, such as cat, that is all of
 * them. Other programs may read those of a rule that says so, and the system's own files, such as
 * its *.pem, unless a rule names their place. */
void path_set_add_for_commands(struct path_set *set, const struct setup *setup, bool viewers);
void path_set_copy(struct path_set *to, const struct path_set *from);
/* Whether renaming a canonical path would take a file out of the set. */
bool path_set_loses(const struct path_set *set, const char *from, const char *to);
/* Whether it holds an absolute path, going by its text. */
bool path_set_has(const struct path_set *set, const char *path);
/* Whether it holds the path, any link that it leads through, or the file at their end. */
bool path_set_reaches(const struct path_set *set, const char *path);
void path_set_free(struct path_set *set);

#define auto_path_set __attribute__((cleanup(path_set_free)))

/* Fails with ERR_POLICY if a rule denies reading an absolute path. For many, keep a path_set. */
int rules_check_readable(const struct setup *setup, const char *path, struct error *err);

/* Whether a hook's matcher is NULL, empty or "*". */
bool matcher_takes_all(const char *text);
/* An extended regular expression in any letter case, with \d for a digit. The caller owns *out. */
int matcher_compile(const char *text, regex_t *out, struct error *err);
