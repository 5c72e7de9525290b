/* The tools, and the context that the model is given. */
#include "config/key.h"

static const char *const modes[] = { "parallel", "sequential", NULL };

const struct key keys_tools[] = {
    { "tool_exec_mode", KEY_CHOICE, "whether the calls of one reply may run together",
      .fallback = "parallel", .choices = modes, .sticky = "sequential", .scope = KEY_PROJECT },
    { "tools", KEY_LIST, "offer only these tools", .members = key_string, .commas = true,
      .replaces = true, .flag = "tools", .arg = "A,B" },
    { 0 },
};
