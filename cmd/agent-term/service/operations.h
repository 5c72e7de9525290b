/* operations.h: what can be asked of the service. agent-term(1) gives the parameters. */
#pragma once

#include "output/excerpt.h"
#include "service/request.h"

/* create.c */
extern const struct operation op_create, op_adopt;
int size_parse(const struct request *r, struct size *size, struct error *err);

/* control.c */
extern const struct operation op_list, op_show, op_input, op_resize, op_kill, op_health;
/* Adds a list item's members to an open object. */
void describe_terminal(const struct terminal *t, struct buf *out);

/* read.c */
extern const struct operation op_read, op_stats;

struct reading {
    struct query query;
    bool resume; /* for the model: what is new to it, or the screen of a full-screen program */
};

int reading_parse(const struct request *r, struct reading *out, struct error *err);
void reading_emit(const struct reading *reading, struct terminal *t, struct buf *data);

/* wait.c */
extern const struct operation op_wait;
/* Gives up r's wait, if it has one, with no answer. */
void wait_cancel(struct request *r);
