/* types.h: the one table of the records that sessions store or that clients are sent. What passes
 * only between the supervisor and one stage is in that stage's own table of handlers. */
#pragma once

#include "record/record.h"

enum record_trait {
    TRAIT_STORED = 1,   /* a session file holds it */
    TRAIT_MESSAGE = 2,  /* the model sees it, and a compaction counts it */
    TRAIT_STATE = 4,    /* the latest is in force; compactions and rewinds carry it in "state" */
    TRAIT_LASTING = 8,  /* state that an undo leaves as it is */
    TRAIT_LOCAL = 16,   /* state that is never taken from an imported file */
    TRAIT_RELAYED = 32, /* any stage may send it, and the supervisor passes it to its clients */
    TRAIT_CUT = 64,     /* it replaces all messages before it but the last "kept" */
};

/* A row gives RECORD_NAME, the type, its traits and, for a stored one, the members that readers
 * need. The first of those is a state record's value. */
#define RECORD_TYPES(ROW)                                                                          \
    ROW(TEXT_DELTA, "text_delta", 0)                                                               \
    ROW(THINKING_DELTA, "thinking_delta", 0)                                                       \
    ROW(USER, "user", TRAIT_STORED | TRAIT_MESSAGE, { { "text", RAW_STRING } })                    \
    ROW(ASSISTANT, "assistant", TRAIT_STORED | TRAIT_MESSAGE, { { "content", RAW_ARRAY } })        \
    ROW(TOOL_RESULT, "tool_result", TRAIT_STORED | TRAIT_MESSAGE, { { "id", RAW_STRING } })        \
    ROW(CLEARING, "clearing", TRAIT_STORED | TRAIT_CUT,                                            \
        { { "records", RAW_ARRAY }, { "kept", RAW_NUMBER } })                                      \
    ROW(COMPACTION, "compaction", TRAIT_STORED | TRAIT_CUT,                                        \
        { { "summary", RAW_STRING }, { "kept", RAW_NUMBER } })                                     \
    ROW(REWIND, "rewind", TRAIT_STORED, { { "undone", RAW_NUMBER } })                              \
    ROW(NAME, "name", TRAIT_STORED | TRAIT_STATE | TRAIT_LASTING, { { "name", RAW_STRING } })      \
    ROW(TODOS, "todos", TRAIT_STORED | TRAIT_STATE, { { "tasks", RAW_ARRAY } })                    \
    ROW(SETTINGS, "settings", TRAIT_STORED | TRAIT_STATE | TRAIT_LASTING | TRAIT_LOCAL,            \
        { { "settings", RAW_OBJECT } })                                                            \
    ROW(WARMING, "warming", TRAIT_STORED | TRAIT_STATE | TRAIT_LASTING,                            \
        { { "total", RAW_OBJECT } })                                                               \
    ROW(AUDIT, "audit", TRAIT_STORED, { { "kind", RAW_STRING } })                                  \
    ROW(CALL_DELTA, "call_delta", 0)                                                               \
    ROW(TOOL_CALL, "tool_call", 0)                                                                 \
    ROW(TOOL_START, "tool_start", 0)                                                               \
    ROW(TOOL_DELTA, "tool_delta", 0)                                                               \
    ROW(SUBAGENT, "subagent", 0)                                                                   \
    ROW(PAST, "past", 0)                                                                           \
    ROW(STATUS, "status", 0)                                                                       \
    ROW(RESULT, "result", 0)                                                                       \
    ROW(RETRY, "retry", 0)                                                                         \
    ROW(ERROR, "error", TRAIT_RELAYED)                                                             \
    ROW(NOTICE, "notice", TRAIT_RELAYED)                                                           \
    ROW(JOBS, "jobs", TRAIT_RELAYED)                                                               \
    ROW(PLANNING, "planning", 0)                                                                   \
    ROW(PLAN, "plan", 0)                                                                           \
    ROW(DIFF, "diff", 0)                                                                           \
    ROW(QUESTION, "question", 0)                                                                   \
    ROW(ANSWER, "answer", 0)                                                                       \
    ROW(SESSION, "session", 0)                                                                     \
    ROW(CATALOG, "catalog", 0)                                                                     \
    ROW(MODELS, "models", 0)                                                                       \
    ROW(INVOKED, "invoked", 0)                                                                     \
    ROW(CONNECTION, "connection", 0)                                                               \
    ROW(HISTORY_END, "history_end", 0)                                                             \
    ROW(SYNCED, "synced", 0)

#define RECORD_ENUMERATOR(name, ...) RECORD_##name,

enum record_type { RECORD_OTHER, RECORD_TYPES(RECORD_ENUMERATOR) RECORD_TYPE_COUNT };

struct record_row {
    const char *type;
    unsigned traits;
    struct record_need {
        const char *member;
        enum raw_kind kind;
    } needs[3];
};

extern const struct record_row record_rows[RECORD_TYPE_COUNT];

/* RECORD_OTHER for a type that is not in the table. */
enum record_type record_type(struct record r);

static inline bool record_type_has(enum record_type type, enum record_trait trait) {
    return record_rows[type].traits & trait;
}

static inline bool record_has(struct record r, enum record_trait trait) {
    return record_type_has(record_type(r), trait);
}

/* Fails if r lacks a member that its row needs, or is past the limit for a record. */
int record_check(struct record r, struct error *err);
