/* How a front end reaches an agent-serve. */
#include "config/key.h"

const struct key keys_client[] = {
    { "server", KEY_STRING, "use a session on this agent-serve", .scope = KEY_RUN, .flag = "server",
      .arg = "URL", .variable = "AGENT_SERVER" },
    { "ws_url", KEY_STRING, "the address of its WebSockets, if that differs", .scope = KEY_RUN,
      .flag = "ws-url", .arg = "URL", .variable = "AGENT_WS_URL" },
    { "server_token_file", KEY_PATH, "a file that holds the server's token" },
    { "reconnect_delay", KEY_NUMBER, "seconds before the first try to reconnect; it doubles",
      .fallback = "1" },
    { 0 },
};
