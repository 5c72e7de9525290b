/* message.h: a client's "message" frame as a user record. */
#pragma once

#include "record/record.h"

/* Appends the record, or nothing if the frame is refused. */
int message_translate(struct buf *out, struct record frame, const char *session_id,
                      struct error *err);
