/* machine.h: all that the supervisor decides. It touches no descriptor, clock or signal. Its
 * driver tells it of records and deaths, calls machine_advance(), and then looks at each peer:
 * starts it if it is new, sends its output, and does what its fate says. */
#pragma once

#include "core/core.h"

struct machine;

/* Takes *setup. options is the raw configure record, or missing. The first peer is the client on
 * stdio. */
struct machine *machine_new(struct setup *setup, struct span options, setup_reader *reload);
/* Takes a JSON Schema, which has passed schema_check(), that answers must fit. */
void machine_expect(struct machine *m, jv schema);
void machine_free(struct machine *m);

/* The list is lent. Only machine_gone() takes a peer off it. */
struct peer *machine_peers(struct machine *m);
/* A new client, on the socket. */
struct peer *machine_connect(struct machine *m);

void machine_record(struct machine *m, struct peer *from, struct record r);
/* The peer sent a line that is no record. */
void machine_garbled(struct machine *m, struct peer *from, const struct error *err);
/* A client will send no more, though it may still listen. */
void machine_hung_up(struct machine *m, struct peer *client);
/* The peer is dead, deaf or could not start; how says which, as in "exited with status 1". Frees
 * it. */
void machine_gone(struct machine *m, struct peer *p, const char *how);
/* Cancel and leave. */
void machine_quit(struct machine *m);

/* Tells it the time, in milliseconds since machine_new(). Call it after each wait and before any
 * other input, since deadlines count from it. */
void machine_set_time(struct machine *m, int64_t now);
/* The stages have not been read for a while, so it is not they who were silent. */
void machine_excuse_silence(struct machine *m);
/* Does all that can be done now. */
void machine_advance(struct machine *m);
/* When it must next advance even if nothing happens, or CLOCK_NEVER. */
int64_t machine_deadline(const struct machine *m);

/* The session on whose socket clients should find it, or NULL. Lent. */
const char *machine_address(const struct machine *m);
/* Whether it outlives the client on stdio. */
bool machine_lingers(const struct machine *m);
/* -1 until it has finished; then the exit status. It is over once its last peer has gone too. */
int machine_status(const struct machine *m);
