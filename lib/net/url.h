/* url.h: the part of a URL that decides where it leads, and what an allowlist says of it. No I/O.
 */
#pragma once

#include "json/json.h"

struct url {
    char host[256]; /* in lower case, without brackets or a last dot */
    int port;
    bool secure;
    struct span rest; /* path and query; lent from the text */
};

/* Takes only http and https, and only hosts that nobody could read in a second way. */
int url_parse(const char *text, struct url *out, struct error *err);
/* Appends the URL as it was understood. That, and never the text, is what is fetched. */
void url_format(const struct url *url, struct buf *out);

enum url_listing { URL_UNLISTED, URL_MATCHED, URL_NAMED /* an entry is this very host */ };

enum url_listing url_listed(const struct url *url, jv allowlist);
