/* lesson.h: a lesson as somebody saved it, in the one shape that its panel's script draws. */
#pragma once

#include "json/json.h"

/* The result has only the schema's members, in its order. Each list is there, of objects; each
 * other member is a string, or absent. The caller owns it. */
int lesson_parse(struct span bytes, jv *out, struct error *err);
