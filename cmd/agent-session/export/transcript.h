/* transcript.h: a conversation as people read it, each call beside its result. */
#pragma once

#include "export/export.h"
#include "export/layout.h"

int transcript_write(struct sink *out, const struct layout *layout, const struct head *head,
                     const struct history *h, struct error *err);
