/* state.h: the machine's insides. Each subject keeps its own part, and its header is the contract
 * for it. */
#pragma once

#include "machine/commands.h"
#include "machine/machine.h"
#include "machine/questions.h"
#include "machine/status.h"
#include "machine/undo.h"
#include "run/calls.h"
#include "run/checkpoint.h"
#include "run/compact.h"
#include "run/context.h"
#include "run/intake.h"
#include "run/run.h"
#include "stages/catalog.h"
#include "stages/hooks.h"
#include "stages/model.h"
#include "stages/store.h"
#include "tools/todo.h"

struct machine {
    struct setup setup;
    setup_reader *reload;
    jv schema;     /* for the answer, or invalid */
    bool deltas;   /* clients want them */
    bool once;     /* it leaves after the first run */
    bool lingers;  /* it outlives the client on stdio */
    bool is_child; /* another supervisor started it */
    bool is_bare;  /* only the session and tool stages are wanted */
    int64_t now;

    struct peers peers;
    struct buf events; /* for every client; see status_flush() */
    enum { LIVING, QUITTING, LEAVING, LEFT } life;
    int64_t leave_by;
    int status; /* of the last job */

    struct job job;
    struct commands commands;
    struct held_list questions;
    struct status shown;

    struct stage stages[STAGE_COUNT];
    struct catalog catalog;
    struct store store;
    struct model model;
    struct hooks hooks;
    struct held_list borrowed;

    struct context context;
    struct run run;
    struct intake intake;
    struct calls calls;
    struct compaction compaction;
    struct todos todos;
    struct checkpoint checkpoint;
    struct undo undo;
};
