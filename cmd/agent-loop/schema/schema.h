/* schema.h: JSON Schema, draft 2020-12, as far as the table in schema.c goes. A schema that uses
 * anything else is refused, so that no constraint is silently let pass. */
#pragma once

#include "json/json.h"

/* Borrows schema. Every failure is ERR_CONFIG, and names the place. */
int schema_check(jv schema, struct error *err);
/* Borrows both; schema has passed schema_check(). A failure names the place in value. */
int schema_validate(jv schema, jv value, struct error *err);
