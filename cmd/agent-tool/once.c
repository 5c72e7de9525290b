#include "once.h"

#include <signal.h>

#include "base/mem.h"
#include "cli/cli.h"
#include "os/process.h"
#include "scheduler/scheduler.h"
#include "text/text.h"

static int spell_call(char *const words[], struct buf *out, struct error *err) {
    emit_record(out, "tool_call");
    emit_str(out, "id", "once");
    emit_str(out, "name", words[0]);
    emit_object(out, "input");
    for (char *const *word = words + 1; *word; word++) {
        const char *equals = strchr(*word, '=');
        if (!equals)
            return fail(err, ERR_USAGE, "'%s' is not KEY=VALUE", *word);
        auto_mem char *key = span_dup(span_between(*word, equals));
        if (utf8_valid_length(span_of(*word)) < strlen(*word))
            return fail(err, ERR_USAGE, "the value of '%s' is not UTF-8", key);
        emit_str(out, key, equals + 1);
    }
    emit_object_end(out);
    emit_end(out);
    return 0;
}

int once_run(char *const words[], jv flags, struct error *err) {
    auto_buf struct buf record = { 0 };
    auto_scheduler struct scheduler scheduler = { .whole = true };
    if (spell_call(words, &record, err) < 0 || setup_alone(&scheduler.setup, flags, err) < 0)
        return -1;
    /* Signals become a cancel, so that the command gets SIGTERM and can tidy up. */
    auto_fd int signals = signals_open((const int[]){ SIGINT, SIGTERM, SIGHUP, 0 }, err);
    if (signals < 0)
        return -1;
    scheduler_configure(&scheduler);
    scheduler_add(&scheduler, record_trust(span_trim(buf_span(&record))));
    scheduler_advance(&scheduler);
    struct pending *call;
    int stopped_by = 0;
    while (!(call = scheduler_take(&scheduler))) {
        auto_waits struct waits w = { 0 };
        bool signalled;
        waits_add(&w, signals, POLLIN, &signalled);
        scheduler_wait(&scheduler, &w);
        if (signalled) {
            stopped_by = signals_next(signals);
            scheduler_cancel(&scheduler);
        }
    }
    if (call->trouble.len)
        cli_say("%.*s", SPAN_ARG(span_trim(buf_span(&call->trouble))));
    int status = stopped_by ? 128 + stopped_by : call->status;
    pending_free(call);
    return status;
}
