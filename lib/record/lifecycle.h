/* lifecycle.h: the moments at which hooks run. agent-loop fires them, and agent-hook serves them.
 * A row gives the id; the name, as records and the config spell it; what a matcher sees; what a
 * hook may do, where one that may rewrite may block too; and when it is. */
#pragma once

/* A hook's payload has the first kind as its tool_name. */
enum event_subject { SUBJECT_SHOWN, SUBJECT_SESSION, SUBJECT_HIDDEN, SUBJECT_NONE };

enum event_power { ADVISES, BLOCKS, REWRITES_CALL, REWRITES_RESULT, REWRITES_PROMPT };

/* clang-format off */
#define LIFECYCLE_EVENTS(ROW) \
    ROW(TOOL_START, tool_execution_start, SHOWN, REWRITES_CALL, "before a call runs") \
    ROW(TOOL_END, tool_execution_end, SHOWN, REWRITES_RESULT, "before its result is stored") \
    ROW(AGENT_START, before_agent_start, SHOWN, REWRITES_PROMPT, "before a run") \
    ROW(INPUT, input, NONE, REWRITES_PROMPT, "before a prompt is stored") \
    ROW(TURN_START, turn_start, SHOWN, ADVISES, "before each request to the model") \
    ROW(TURN_END, turn_end, SHOWN, ADVISES, "after each reply and its calls") \
    ROW(AGENT_END, before_agent_end, SHOWN, BLOCKS, "before a run ends; a block makes it go on") \
    ROW(SUBAGENT_END, before_subagent_end, SHOWN, BLOCKS, "the same for a subagent") \
    ROW(MESSAGE_END, message_end, SHOWN, ADVISES, "after the last reply of a run") \
    ROW(SESSION_START, session_start, SESSION, ADVISES, "when a session is opened") \
    ROW(SESSION_SHUTDOWN, session_shutdown, SESSION, ADVISES, "when it is left") \
    ROW(BEFORE_COMPACT, session_before_compact, HIDDEN, ADVISES, "before a compaction") \
    ROW(COMPACT, session_compact, HIDDEN, ADVISES, "after one") \
    ROW(NOTIFICATION, notification, HIDDEN, ADVISES, "when a question waits, or a run has ended")
/* clang-format on */

#define LIFECYCLE_ID(id, ...) EVENT_##id,

enum event_id { LIFECYCLE_EVENTS(LIFECYCLE_ID) EVENT_COUNT };

/* Ends with NULL. */
extern const char *const event_names[EVENT_COUNT + 1];
