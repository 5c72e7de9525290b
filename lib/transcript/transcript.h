/* transcript.h: what records mean to a reader. It folds live, past and subagent records into items,
 * and each front end maps those to its own format. It does no I/O, and holds only the calls under
 * way, so its size does not grow with the conversation.
 *
 *     struct transcript t = { 0 };
 *     while (next(&r)) transcript_take(&t, r, show, context);
 *     transcript_end(&t, show, context);
 *     transcript_free(&t);
 *
 * Every call comes as one ITEM_CALL, before any other item about it, and one ITEM_CALL_ENDED. */
#pragma once

#include "transcript/context.h"

/* The comments name the members of the item that are set. */
enum item_kind {
    ITEM_USER,       /* text, images; from, unless the user wrote it */
    ITEM_MODEL_ONLY, /* a user record with nothing in it for people */
    ITEM_TEXT_DELTA, /* text */
    ITEM_THINKING_DELTA,
    ITEM_TEXT, /* text, which is a whole block of a reply; repeated, if it came as deltas */
    ITEM_THINKING,
    ITEM_PLAN,         /* text; repeated, if it has just been given */
    ITEM_REPLY_END,    /* remark, unless it ended as it should; failed, if it was broken off */
    ITEM_CALL,         /* call: a reply asks for it. block is what the model wrote */
    ITEM_CALL_SENT,    /* call: it is on its way to a tool, perhaps as a hook has rewritten it */
    ITEM_CALL_STARTED, /* call */
    ITEM_CALL_OUTPUT,  /* call, text */
    ITEM_CALL_ENDED,   /* call, verdict, failed, text, images, details */
    ITEM_TODOS,        /* tasks, old_tasks */
    ITEM_PLANNING,     /* text, the label of a phase */
    ITEM_COMPACTION,   /* text, the summary */
    ITEM_DIFF,         /* text */
    ITEM_NOTICE,       /* text */
    ITEM_WARNING,
    ITEM_RETRY,   /* text. The deltas of the reply are void; repeated, if it had some text */
    ITEM_ERROR,   /* error; repeated, if this run has told of it already */
    ITEM_RUN_END, /* cancelled. Any ITEM_ERROR comes first */
    ITEM_STATUS,  /* the transcript's status has changed */
    ITEM_OTHER,   /* a record that is no part of the conversation: see type */
};

enum item_verdict {
    ITEM_SUCCEEDED,
    ITEM_FAILED,
    ITEM_EXITED,     /* with exit_code, which is not 0 */
    ITEM_BLOCKED,    /* by policy */
    ITEM_UNANSWERED, /* the conversation went on, or ended, without its result */
};

/* The main agent, or a subagent. */
struct transcript_agent {
    struct item_call **calls; /* under way, the oldest first */
    size_t count;
    struct buf tasks;            /* raw */
    bool said, thought, planned; /* what has been given of the reply under way */
};

/* A call under way, in our spelling. Its spans are raw JSON. */
struct item_call {
    struct span id, name, input;
    struct span subject;            /* the argument that best says what it is about, if any does */
    const struct item_call *parent; /* the call that started the subagent whose call this is */
    size_t mark;                    /* for the front end's own use */
    struct buf json;
    struct transcript_agent subagent;
};

/* All of it is lent for as long as it is being shown. Spans are raw JSON, and may be missing. Text
 * has nothing in it that is meant for the model alone, but may hold any character. */
struct item {
    enum item_kind kind;
    struct record record; /* what it came from, without any past or subagent wrapper */
    enum record_type type;
    bool past; /* it is from the history */
    const struct item_call
        *parent;       /* the call that started its subagent; NULL for the main agent */
    struct span tasks; /* its agent's todos */

    bool repeated, cancelled, failed;
    struct span text, images, from, block, details, old_tasks;
    const char *remark;
    const struct error *error;
    struct item_call *call;
    enum item_verdict verdict;
    int64_t exit_code;
};

enum transcript_phase { PHASE_IDLE, PHASE_WAITING, PHASE_TOOLS, PHASE_COMPACTING };

/* Starts as { 0 }. The figures are the main agent's. */
struct transcript {
    struct transcript_agent agent;
    struct error failure; /* the last of the run */
    int64_t messages;     /* that people see: prompts, replies, results and summaries */

    /* As the last status has them; until then, context_tokens is as the last reply has it. */
    enum transcript_phase phase;
    int64_t context_tokens, context_window;
    struct spend spend;
    bool has_status;
};

typedef void item_handler(void *context, const struct item *item);

/* Calls show for each item that r gives. show must not feed or free t. */
void transcript_take(struct transcript *t, struct record r, item_handler *show, void *context);
/* No more of the run will come: ends the calls that are under way. */
void transcript_end(struct transcript *t, item_handler *show, void *context);
/* The call under way that has this raw id, a subagent's included; or NULL. */
const struct item_call *transcript_find_call(const struct transcript *t, struct span id);
/* t can be used again. */
void transcript_free(struct transcript *t);

#define auto_transcript __attribute__((cleanup(transcript_free)))

/* Appends what people are shown of a user or an assistant record, decoded. */
void transcript_words(struct buf *out, struct record message);
