/* lifecycle.h: the moments at which hooks run. agent-loop fires them, and agent-hook serves them.
 */
#pragma once

enum event_id {
    EVENT_TOOL_START,
    EVENT_TOOL_END,
    EVENT_AGENT_START,
    EVENT_INPUT,
    EVENT_TURN_START,
    EVENT_TURN_END,
    EVENT_MESSAGE_END,
    EVENT_SESSION_START,
    EVENT_SESSION_SHUTDOWN,
    EVENT_BEFORE_COMPACT,
    EVENT_COMPACT,
    EVENT_COUNT,
};

/* As records and the config spell them. Ends with NULL. */
extern const char *const event_names[EVENT_COUNT + 1];
