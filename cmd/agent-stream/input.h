/* input.h: stdin, in order, with a look ahead for `cancel` while a request is under way. */
#pragma once

#include "io/lines.h"
#include "record/record.h"
#include "transfer/transfer.h"

struct input {
    struct lines lines;
    struct buf ahead; /* lines that were read while looking ahead */
    size_t taken;     /* of ahead */
    size_t cancels;   /* in the rest of ahead */
    size_t number;    /* of the last line given */
    struct buf scratch;
    int watched_fd;
    struct transfer_watch watch; /* fails with ERR_CANCELLED while a cancel waits to be read */
};

/* in must not move afterwards. */
void input_init(struct input *in, int fd);
/* Waits for a record: 1, or 0 at the end of input, or -1. It is lent until the next call, or until
 * the watch is used. */
int input_read(struct input *in, struct record *r, struct error *err);
void input_free(struct input *in);
