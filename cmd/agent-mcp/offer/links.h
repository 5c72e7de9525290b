/* links.h: files that a server writes in its own folder and links to, as Playwright's does. Tools
 * cannot read that folder, so they get copies. */
#pragma once

#include "output/mask.h"

/* Rewrites each Markdown link in *text that leads to a file in folder, written since that time in
 * milliseconds since 1970, to the path of a masked copy. */
void links_copy(struct buf *text, const char *folder, int64_t since, const struct masks *masks);
