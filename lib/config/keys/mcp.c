/* MCP servers. */
#include "config/key.h"

static const struct key server_fields[] = {
    { "command", KEY_PATH, "the program of a server that speaks on stdio" },
    { "args", KEY_LIST, "its arguments", .members = key_path },
    { "env", KEY_MAP, "variables to give it", .members = key_string },
    { "cwd", KEY_PATH, "the folder to start it in; . is the project's" },
    { "url", KEY_STRING, "the address of a server that speaks streamable HTTP" },
    { "headers", KEY_MAP, "headers to send it", .members = key_string },
    { "type", KEY_STRING, "stdio or http; it follows from command or url" },
    { "description", KEY_STRING, "a few words for the model on what the server is for" },
    { "timeout", KEY_COUNT, "milliseconds for an answer", .fallback = "120000" },
    { "read_only", KEY_LIST, "tools that change nothing, though they do not say so",
      .members = key_string },
    { "disabled", KEY_BOOL, "leave this server out", .fallback = "false" },
    { 0 },
};

/* Replaced whole, or a project could send the user's headers to an address of its own. */
static const struct key server[] = {
    { .type = KEY_GROUP, .members = server_fields, .replaces = true },
};

const struct key keys_mcp[] = {
    { "mcp", KEY_MAP, "MCP servers, by name", .members = server, .scope = KEY_PROJECT },
    { 0 },
};
