/* strip.h: a package manager's settings without their secrets. A secret may have any name, so a
 * setting is kept for what its value is: a switch, a number, a path or a URL, which loses its
 * login, its query and any token in its path. Other text is kept only under the keys that are known
 * to take it. */
#pragma once

#include "base/buf.h"

enum settings_format {
    SETTINGS_SCRIPT, /* kept whole or not at all */
    SETTINGS_LINES,  /* INI, TOML and NAME=VALUE */
    SETTINGS_PROPERTIES,
    SETTINGS_XML,
};

/* Appends what is kept of text. text_keys is globs in lower case, or NULL. False if nothing can be.
 */
bool strip_settings(enum settings_format format, const char *text_keys, struct span text,
                    struct buf *out);
/* Appends text without the logins, queries and tokens of its URLs. */
void strip_urls(struct span text, struct buf *out);
/* Appends the tokens in the paths of text's URLs, one a line. */
void strip_find_tokens(struct span text, struct buf *tokens);
