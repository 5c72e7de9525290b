/* answer.h: turns the end of a plugin's request into the record that its asker awaits. */
#pragma once

#include "plugins/plugin.h"

/* The type of the record with which a plugin ends that kind of request. */
const char *answer_type(enum request_kind kind);
void answer_given(struct plugin *p, const struct request *request, struct record answer);
void answer_failed(struct plugin *p, const struct request *request, const char *why);
