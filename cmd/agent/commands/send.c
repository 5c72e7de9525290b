/* agent send: a message into a session that is running. */
#include "base/mem.h"
#include "commands/commands.h"
#include "link/socket.h"
#include "live.h"
#include "opening.h"

static bool skip_stdin;

static int send_message(const struct cli_args *args, struct error *err) {
    /* Found first, so that a wrong id is told before a long build ends, and connected last, so that
     * no events pile up meanwhile. */
    auto_mem char *id = live_find(args->words[0], err);
    auto_buf struct buf message = { 0 };
    if (!id || message_read(&message, args->words + 1, skip_stdin, err) < 0)
        return -1;
    auto_link struct link *session = socket_connect(id, err);
    if (!session)
        return -1;
    buf_add(&session->out.data, buf_span(&message));
    record_bare(&session->out.data, "sync"); /* its answer shows that the message was taken */
    struct record r;
    int got;
    while ((got = link_read(session, &r, err)) > 0)
        if (record_is(r, "synced"))
            return 0;
    return got < 0 ? -1
                   : fail(err, ERR_STAGE,
                          "session '%s' ended before it took the message; resume it with "
                          "'agent --session %s'",
                          id, id);
}

static const struct cli_option options[] = { PROMPT_OPTION(&skip_stdin), { 0 } };

const struct cli_command command_send = {
    .name = "send",
    .usage = "ID [TEXT]",
    .help = "Send the text and stdin to a session that is running.",
    .run = send_message,
    .options = options,
    .stands_alone = true,
    .min_words = 1,
    .max_words = CLI_ANY,
    .complete = live_offer,
};
