/* export.h: a whole conversation, for other programs or for people. */
#pragma once

#include "store/history.h"
#include "store/sink.h"
#include "store/view.h"

/* Ends with NULL. */
extern const char *const export_formats[];

/* format is one of export_formats. */
int export_write(struct sink *out, const char *format, const struct head *head,
                 const struct history *h, struct error *err);
