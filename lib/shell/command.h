/* command.h: the simple commands in a line for bash, and the patterns that rules have for them. It
 * reads the ordinary spellings of a command, and expands nothing. No I/O. */
#pragma once

#include "json/json.h"

/* Stands in a word for the output of a substitution. */
#define COMMAND_OUTPUT "$()"

/* An array of { words, inputs, writes }, which the caller owns, with those in substitutions and
 * subshells. inputs are what is redirected to it; writes says that output is redirected to a file.
 */
jv command_split(const char *line);
/* For a rule that restricts: whether the line runs what the pattern names, with any more options
 * and operands, by any path, or through env, sudo, bash -c and the like. */
bool command_runs(const char *pattern, const char *line);
/* For a rule that allows: whether one of command_split()'s is just what the pattern spells. */
bool command_is(const char *pattern, jv command);
