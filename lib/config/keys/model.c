/* Which model to ask, and how to reach it. */
#include "config/key.h"

static const char *const apis[] = { "anthropic", "chat", "responses", NULL };

const struct key keys_model[] = {
    { "model", KEY_STRING, "the model to ask", .scope = KEY_PROJECT, .flag = "model", .letter = 'm',
      .arg = "NAME", .variable = "AGENT_MODEL" },
    { "api", KEY_CHOICE, "the wire protocol", .choices = apis, .flag = "api", .arg = "API",
      .variable = "AGENT_API" },
    { "base_url", KEY_STRING, "the provider's address", .flag = "base-url", .arg = "URL",
      .variable = "AGENT_BASE_URL" },
    { "context_window", KEY_COUNT, "the model's window in tokens, where it is not known",
      .scope = KEY_PROJECT },
    { "replay", KEY_PATH, "answer with a session's replies, and use no network", .scope = KEY_RUN,
      .flag = "replay", .arg = "FILE" },
    { 0 },
};
