/* access.h: who may use a TCP listener of ours. Any local user and any web page can reach a
 * loopback port, so each request must show that it comes from neither. */
#pragma once

#include "base/error.h"

/* What is known of a request. Text is NULL where the request has none. */
struct access_request {
    const char *host, *origin;
    bool from_friend;  /* its Origin is one that the user has named */
    bool from_browser; /* it has the Sec-Fetch-* headers that browsers add */
    bool has_token;    /* the right one */
    bool same_user;
    bool open;   /* its route needs no token */
    bool remote; /* its listener was opened with --allow-remote */
};

/* 0, or -1 with the reason for refusing. */
int access_check(const struct access_request *r, struct error *err);
/* Takes the same time wherever they differ. A missing or empty token matches nothing. */
bool access_token_matches(const char *token, const char *given);
/* Whether the kernel says that the other end of this TCP socket is open, here, and our user's. */
bool access_same_user(int socket);
