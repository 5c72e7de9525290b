/* server.h: serves a session's page. It keeps nothing: each request opens the store anew. */
#pragma once

#include "base/id.h"
#include "http/http.h"
#include "store/store.h"
#include "trust/digest.h"

/* Fill in the first four, which are borrowed. */
struct server {
    const char *project, *session;
    bool custom_shell, verbose;

    struct http *http;
    /* Gives each session a key that lets a frame read its panels and assets, and nothing else. A
     * panel can see its own address, so that must not hold the token. */
    struct id view_secret;
    struct id run; /* these three: see pass.c */
    struct digest key, pass;
    struct http_watch changes, signals;
    struct viewer *viewers;
};

/* Fills in the site's routes, and returns the port. SIGINT or SIGTERM stops http_run(). */
int server_listen(struct server *server, struct http_site site, struct error *err);
void server_free(struct server *server);

#define auto_server __attribute__((cleanup(server_free)))

/* For handlers: opens the store and, unless state is NULL, loads it; or answers and gives false. */
bool server_open(struct http_call *c, struct store *s, jv *state);
/* Whether the route's key is a session's. */
bool server_admits_view(const struct http_call *c);
/* Borrows value. */
void server_reply(struct http_call *c, jv value);
/* Sends each page the state anew. No store may be open. */
void server_update_pages(struct server *server);

/* pass.c: what a browser has in place of the token. */
void pass_issue(struct server *server, const char *token, const char *host, int port);
void pass_give_key(struct http_call *c);
void pass_prove(struct http_call *c);

/* input.c */
void input_click(struct http_call *c);
void input_answer(struct http_call *c);
void input_draft(struct http_call *c);

/* files.c: the page itself, and the panels and assets, which are not trusted. */
void files_shell(struct http_call *c);
/* For the page's frame, by the server's view key. Only here do a panel's scripts run. */
void files_view(struct http_call *c);
void files_panel(struct http_call *c);
void files_asset(struct http_call *c);

/* Fails unless the page in shell/ could be served in place of the built-in one. */
int files_check_shell(const struct store *s, struct error *err);
