/* How the terminal interface looks, and which keys do what. */
#include "config/key.h"

static const char *const themes[] = { "terminal", "dark", "light", "ember", "mono", NULL };
static const struct key binding[] = { { .type = KEY_LIST, .members = key_string, .commas = true } };

const struct key keys_tui[] = {
    { "fullscreen", KEY_BOOL, "use the whole screen, with side panels", .fallback = "false",
      .flag = "fullscreen", .opposite = "inline", .variable = "AGENT_FULLSCREEN" },
    { "plain", KEY_BOOL, "go line by line, with no control sequences", .fallback = "false",
      .flag = "plain", .variable = "AGENT_PLAIN" },
    { "theme", KEY_CHOICE, "the colours", .fallback = "terminal", .choices = themes,
      .flag = "theme", .arg = "NAME", .variable = "AGENT_THEME" },
    { "mouse", KEY_BOOL, "use the mouse in the full-screen view", .fallback = "true",
      .flag = "mouse", .opposite = "no-mouse", .variable = "AGENT_MOUSE" },
    { "max_visible_items", KEY_COUNT, "older messages are folded away; 0 for no limit",
      .fallback = "200" },
    { "hide_thinking", KEY_BOOL, "do not show the model's reasoning", .fallback = "false",
      .flag = "hide-thinking", .opposite = "show-thinking", .variable = "AGENT_HIDE_THINKING" },
    { "show_events", KEY_BOOL, "do not show tool calls", .fallback = "true", .flag = "no-events",
      .variable = "AGENT_SHOW_EVENTS" },
    { "set_title", KEY_BOOL, "tell the state of the run in the terminal's title",
      .fallback = "true" },
    { "bell_after", KEY_NUMBER,
      "ring for a user who has pressed no key for this many seconds; 0 for never",
      .fallback = "30" },
    { "vi_keys", KEY_BOOL, "edit messages with the keys of vi", .fallback = "false",
      .variable = "AGENT_VI_KEYS" },
    { "keybindings", KEY_MAP, "keys, by the name of their action", .members = binding },
    { 0 },
};
