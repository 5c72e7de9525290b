/* viewer.h: somebody who watches a terminal, on the page or attached. A viewer is sent pictures of
 * the screen and never the output itself, so a program's escape sequences go no further than
 * libvterm, and one that falls behind just misses frames. */
#pragma once

#include "service/request.h"

/* Fill in the first three, and keep it in place until viewer_stop(). */
struct viewer {
    void (*send)(void *context, struct span record);
    bool (*busy)(void *context); /* if so, call viewer_resume() once it no longer is */
    void *context;
    struct terminal *terminal; /* NULL unless it is watching */
    struct observer observer;
    struct http_timer timer;
    struct bookmark seen;
    int64_t sent_at;
    bool owed;
};

void viewer_start(struct viewer *v, struct terminal *t);
void viewer_resume(struct viewer *v);
/* Accepts one that is not watching. */
void viewer_stop(struct viewer *v);

/* Appends the record that tells of a change in a terminal's life. False for any other change. */
bool viewer_announce(struct buf *out, const struct terminal *t, enum change change);
