#include "record/lifecycle.h"

const char *const event_names[EVENT_COUNT + 1] = {
    [EVENT_TOOL_START] = "tool_execution_start",
    [EVENT_TOOL_END] = "tool_execution_end",
    [EVENT_AGENT_START] = "before_agent_start",
    [EVENT_INPUT] = "input",
    [EVENT_TURN_START] = "turn_start",
    [EVENT_TURN_END] = "turn_end",
    [EVENT_MESSAGE_END] = "message_end",
    [EVENT_SESSION_START] = "session_start",
    [EVENT_SESSION_SHUTDOWN] = "session_shutdown",
    [EVENT_BEFORE_COMPACT] = "session_before_compact",
    [EVENT_COMPACT] = "session_compact",
};
