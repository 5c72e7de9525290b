/* render.h: values as YAML on one line, with quotes only where they are needed. */
#pragma once

#include "json/json.h"

void render_yaml(struct buf *out, jv value);
/* text is followed by a NUL. */
void render_string(struct buf *out, struct span text);
