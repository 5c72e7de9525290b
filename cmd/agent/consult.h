/* consult.h: runs one of our other programs to its end, for what only it knows. */
#pragma once

#include "json/json.h"

/* words is an array of its name and arguments. changes is an object of variables to set, or with
 * null to remove, and may be invalid. Both are borrowed. Appends its stdout. If it fails, so does
 * this, with the program's own message. */
int consult(jv words, jv changes, struct buf *out, struct error *err);
/* The same, for the array of its records of that type (NULL: of any), which the caller owns. */
int consult_records(jv words, jv changes, const char *type, jv *out, struct error *err);
/* An array of the words, which end with NULL. The caller owns it. */
jv consult_words(const char *const words[]);
/* The other way. The caller owns the list, whose strings are lent from array. */
char **consult_list(jv array);
/* Adds to *words the flags that give the model, and where to ask it, as settings has them. */
void consult_add_target(jv *words, jv settings);
