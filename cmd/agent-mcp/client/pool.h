/* pool.h: the servers that the settings name. */
#pragma once

#include "client/server.h"

/* Starts as { 0 }. */
struct pool {
    struct server **all;
    size_t count;
    struct masks *masks; /* borrowed: gets the secrets that servers are given; or NULL */
};

/* Starts none, but pins their files. A server whose entry is as it was keeps running. Borrows setup
 * for as long as p lives. */
void pool_configure(struct pool *p, const struct setup *setup);
/* Lent until the next pool_configure(). */
struct server *pool_find(const struct pool *p, const char *name, struct error *err);
/* Lists the tools of the server only, or of all if that is NULL; those that succeed are left
 * `listed`. Each that fails adds a line to remarks, and one that could not start before is tried
 * again only if it is named. Fails only if the waiter does. */
int pool_list(struct pool *p, const struct server *only, const struct waiter *w,
              struct buf *remarks, struct error *err);
/* Serves the idle children until fd is readable. One that has died is stopped. */
void pool_tend(struct pool *p, int fd);
void pool_free(struct pool *p);

#define auto_pool __attribute__((cleanup(pool_free)))
