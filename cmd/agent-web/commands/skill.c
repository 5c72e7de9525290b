#include <errno.h>

#include "base/embed.h"
#include "base/mem.h"
#include "commands/command.h"
#include "io/fd.h"

EMBED(skill_text, "cmd/agent-web/commands/skill.md");

static int run(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_buf struct buf text = { 0 };
    buf_puts(&text, skill_text);
    if (strchr(program_invocation_name, '/'))
        buf_printf(&text, "\nIf `agent-web` is not on PATH, run it as %s.\n",
                   program_invocation_name);
    return fd_flush(STDOUT_FILENO, &text, err);
}

const struct cli_command command_skill = {
    .name = "skill",
    .help = "Print the instructions for a model, as a SKILL.md.",
    .run = run,
};
