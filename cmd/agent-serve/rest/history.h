/* history.h: stored records, one a line, as the messages of the REST routes. No I/O. */
#pragma once

#include "transcript/transcript.h"

/* All are lent from the records. */
struct history_overview {
    int64_t messages, context_tokens;
    struct record last; /* the last message of the user or the model that has text */
    struct span tasks;
};

struct history_overview history_survey(struct span records);
/* Appends the member "messages". As the model sees them, they are not as they were typed. */
void history_emit(struct buf *out, struct span records, bool as_model_sees);
