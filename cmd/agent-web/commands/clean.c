#include "commands/command.h"
#include "store/inbox.h"
#include "store/log.h"

static int run(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_store struct store s = STORE_CLOSED;
    size_t removed, remaining;
    if (command_open(&s, STORE_EXISTING, NULL, err) < 0 ||
        inbox_clean(&s, &removed, &remaining, err) < 0)
        return -1;
    auto_jv jv counts = jv_object();
    json_set(&counts, "removed", jv_number((double)removed));
    json_set(&counts, "remaining", jv_number((double)remaining));
    auto_jv jv event = jv_object_merge(log_event("inbox_cleaned"), jv_copy(counts));
    auto_jv jv result = jv_object_merge(command_result(), jv_copy(counts));
    return log_append(&s, event, err) < 0 ? -1 : command_finish(&s, result, err);
}

const struct cli_command command_clean = {
    .name = "clean",
    .help = "Remove spent inputs from the inbox.",
    .run = run,
};
