/* files.h: the page itself, and the panels and assets, which are not trusted. */
#pragma once

#include "server/server.h"

void files_shell(struct http_call *c);
/* For the page's frame, by the server's view key. Only here do a panel's scripts run. */
void files_view(struct http_call *c);
void files_panel(struct http_call *c);
void files_asset(struct http_call *c);

/* Fails unless the page in shell/ could be served in place of the built-in one. */
int files_check_shell(const struct store *s, struct error *err);
