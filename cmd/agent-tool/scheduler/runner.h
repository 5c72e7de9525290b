/* runner.h: a long-lived child that runs one call at a time. It is sent any new mask and seen
 * records, then a tool_call or a preview, and perhaps then a cancel. It answers with tool_delta
 * records, and then
 *
 *     outcome content [error kind] [images] details
 *
 * If details has a job, the runner stays with that. It then takes only orders for it
 * (shell/shell.h) and, if the job ends between them, sends its outcome as a job_end record.
 */
#pragma once

#include "call/tool.h"
#include "link/link.h"
#include "scheduler/pending.h"

/* Everything in it is borrowed. */
struct runner_spec {
    const struct setup *setup;
    struct confine *confine;
    bool unconfined, whole, deltas; /* see tool.h */
};

/* The caller owns the result. */
struct link *runner_start(struct runner_spec spec, struct error *err);
/* Lent from r. */
struct outcome runner_outcome(struct record r);
