#include "cli/login.h"

#include "base/mem.h"
#include "proc/proc.h"

int cli_become_login(const char *service, bool out, const struct cli_args *args,
                     struct error *err) {
    auto_mem char *program = proc_sibling("agent-login");
    auto_mem const char **argv = mem_new((args->count + 4) * sizeof *argv);
    size_t count = 0;
    argv[count++] = program;
    if (out)
        argv[count++] = "--out";
    for (size_t i = 1; i < args->count; i++)
        argv[count++] = args->words[i];
    argv[count] = service;
    execvp(program, (char *const *)argv);
    return fail(err, ERR_IO, "cannot start '%s': %m; run 'make install' again", program);
}
