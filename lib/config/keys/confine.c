/* What a tool may touch. No project can set any of these. */
#include "config/key.h"
#include "net/hosts.h"

const char *const key_sandbox_levels[] = { "workspace", "read-only", "off", NULL };

static const struct key host[] = { { .type = KEY_STRING, .check = host_check } };

static const struct key env[] = {
    { "pass", KEY_LIST, "secret-looking variables that tools may see", .members = key_string },
    { "set", KEY_MAP, "variables to give tools", .members = key_string },
    { 0 },
};

const struct key keys_confine[] = {
    { "sandbox", KEY_CHOICE, "how tools are confined", .fallback = "workspace",
      .choices = key_sandbox_levels, .flag = "sandbox", .arg = "LEVEL" },
    { "allow_read", KEY_LIST, "let tools read this file or folder in the home folder",
      .members = key_path, .flag = "allow-read", .arg = "PATH" },
    { "allow_write", KEY_LIST, "let tools write this folder too", .members = key_path,
      .flag = "allow-write", .arg = "DIR" },
    { "allow_host", KEY_LIST, "let tools reach this host, local port or socket", .members = host,
      .flag = "allow-host", .arg = "HOST[:PORT]" },
    { "allow_registries", KEY_BOOL, "let tools reach the package registries, and your mirrors",
      .flag = "allow-registries" },
    { "allow_ssh", KEY_BOOL, "let tools use the SSH agent", .flag = "allow-ssh" },
    { "allow_git_hooks", KEY_BOOL, "let tools add git hooks, and git config that runs commands",
      .flag = "allow-git-hooks" },
    { "allow_gpg", KEY_BOOL, "let tools sign with the GnuPG agent", .flag = "allow-gpg" },
    { "allow_unconfined", KEY_LIST, "whole commands that may run outside the sandbox unasked",
      .members = key_string },
    { "tool_processes", KEY_COUNT, "most processes that tools may have (4096); 0 for no limit",
      .flag = "tool-processes", .arg = "N" },
    { "tool_memory", KEY_COUNT, "most memory that tools may hold (3/4 of all); 0 for no limit",
      .flag = "tool-memory", .arg = "MIB" },
    { "env", KEY_GROUP, "the tools' environment", .members = env },
    { 0 },
};
