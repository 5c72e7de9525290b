/* questions.h: a stage's or a child's questions go to every client, and the first answer goes
 * back. Clients get an answer record for each, so that all of them close their dialogs. */
#pragma once

#include "machine/job.h"
#include "machine/peer.h"
#include "record/record.h"

struct machine;

void questions_ask(struct machine *m, struct peer *from, struct record question);
/* A question of the job's own, whose answer next finds in job_answer(). */
void questions_put(struct machine *m, struct span question, step *next);
void questions_answer(struct machine *m, struct record answer);
/* Denies the questions of that peer; if call_id is not missing, only those about that call. */
void questions_withdraw(struct machine *m, unsigned peer, struct span call_id);
/* A child has itself closed the question of that id. */
void questions_closed(struct machine *m, unsigned peer, struct span id);
bool questions_open(const struct machine *m, unsigned peer);
/* Denies them all, if nobody is left to answer or the job has failed. */
void questions_settle(struct machine *m);
