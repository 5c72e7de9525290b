/* /jobs: what the tools have left running. */
#include "base/mem.h"
#include "commands/commands.h"

static void stop_job(struct app *a, const char *id) {
    emit_record(app_commands(a), "stop_job");
    emit_int(app_commands(a), "id", strtol(id, NULL, 10));
    emit_end(app_commands(a));
    a->chat.jobs_due = a->look.now + CHAT_JOBS_SOON_MS;
}

static void confirm(struct app *a, const char *id) {
    if (*id)
        stop_job(a, id);
}

static void choose_job(struct app *a, const char *id) {
    auto_mem char *title = mem_format("Stop job %s?", id);
    struct menu *menu = picker_open(a, title, confirm);
    menu_add(menu, "Stop it", NULL, id);
    menu_add(menu, "Leave it running", NULL, "");
    picker_filter(a, "");
}

static void take_jobs(struct app *a, struct record answer, const char *words) {
    (void)words;
    chat_take(&a->chat, answer, a->look.now);
    struct raw_walk w = raw_walk(record_get(answer, "jobs"));
    if (!raw_next(&w)) {
        app_note(a, MUTED "No job is running.");
        return;
    }
    struct menu *menu = picker_open(a, "Jobs", choose_job);
    do {
        auto_mem char *command = text_of_raw(raw_get(w.value, "command"));
        auto_mem char *id = mem_format("%lld", (long long)raw_int(raw_get(w.value, "id"), 0));
        menu_add(menu, command, id, id);
    } while (raw_next(&w));
    picker_filter(a, "");
}

void command_jobs(struct app *a, const char *words) {
    (void)words;
    if (a->chat.connection) {
        app_complain(a, "a server's jobs cannot be listed from here; ask the model");
        return;
    }
    record_bare(app_commands(a), "list_jobs");
    awaited_add(a, "jobs", take_jobs, "");
}
