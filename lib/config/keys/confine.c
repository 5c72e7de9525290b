/* What a tool may touch. No project can set any of these. */
#include "config/key.h"

static const char *const levels[] = { "workspace", "read-only", "off", NULL };

static const struct key env[] = {
    { "pass", KEY_LIST, "secret-looking variables that tools may see", .members = key_string },
    { 0 },
};

const struct key keys_confine[] = {
    { "sandbox", KEY_CHOICE, "how tools are confined", .fallback = "workspace", .choices = levels,
      .flag = "sandbox", .arg = "LEVEL" },
    { "allow_write", KEY_LIST, "let tools write this folder too", .members = key_path,
      .flag = "allow-write", .arg = "DIR" },
    { "env", KEY_GROUP, "the tools' environment", .members = env },
    { 0 },
};
