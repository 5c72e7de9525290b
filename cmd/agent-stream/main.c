/* agent-stream: conversation in, the model's reply out. */

#include "ask.h"
#include "base/limits.h"
#include "base/mem.h"
#include "cli/prompt.h"
#include "client/client.h"
#include "client/learnt.h"
#include "client/route.h"
#include "config/setup.h"
#include "offers.h"
#include "stage.h"
#include "trial.h"
#include "wire/decoder.h"
#include "wire/text_calls.h"

static struct {
    bool text, raw, decode, list_models, list_vendors, list_offers, probe, trial, refresh,
        skip_stdin;
    const char *jq;
} flags;

static const struct cli_option options[] = {
    { "text", "print only the answer's text", .on = &flags.text },
    { "raw", "print the provider's own events, one a line", .on = &flags.raw },
    { "jq", "print what this jq filter makes of each line", .arg = "FILTER", .text = &flags.jq },
    { "decode", "read the body of a streamed reply on stdin; needs --api", .on = &flags.decode },
    { "list-models", "print the provider's models", .on = &flags.list_models },
    { "list-vendors", "print the vendors that are known", .on = &flags.list_vendors },
    { "list-offers", "print the models that could be asked with no more setup",
      .on = &flags.list_offers },
    { "trial", "spend a few cents on a call, thinking, the cache and an image",
      .on = &flags.trial },
    { "probe", "check that the model answers", .on = &flags.probe },
    { "refresh-catalog", "fetch the current windows and prices of models", .on = &flags.refresh },
    PROMPT_OPTION(&flags.skip_stdin),
    { 0 },
};

static int decode(jv settings, struct output *out, struct error *err) {
    struct target target = { .wire = wire_named(settings_str(settings, "api")) };
    if (!target.wire)
        return fail(err, ERR_USAGE, "--decode needs --api, to name the protocol");
    auto_decoder struct decoder d = { target.wire, output_reply(out, true, settings) };
    auto_mem char *room = mem_resize(NULL, 256, KIB);
    for (ssize_t got; !d.reply.over && (got = read(STDIN_FILENO, room, 256 * KIB));) {
        if (got < 0)
            return fail(err, ERR_IO, "cannot read stdin: %m");
        decoder_feed(&d, (struct span){ room, (size_t)got });
        if (output_flush(out, err) < 0)
            return -1;
    }
    decoder_end(&d);
    text_calls_recover(&d.reply, NULL, 0);
    *err = d.reply.fault.error;
    if ((out->failure_shown = err->kind != ERR_NONE))
        record_error(&out->pending, err);
    if (d.reply.begun) {
        auto_buf struct buf assistant = { 0 };
        decoder_emit_reply(&assistant, &d.reply, &target, &(jv){ 0 });
        buf_add(&out->pending, buf_span(&assistant));
        decoder_emit_calls(&out->pending, record_trust(buf_span(&assistant)));
    }
    return err->kind ? -1 : 0;
}

static int probe(struct client *c, struct output *out, struct error *err) {
    json_set(&c->settings, "retries", jv_number(0));
    json_set(&c->settings, "idle_timeout", jv_number(30));
    c->target.max_output = 16;
    c->target.wants_search = c->target.searches = false;
    c->target.asked_level = c->target.level = LEVEL_UNSET;
    auto_conversation struct conversation h = { 0 };
    auto_body struct body body = { 0 };
    auto_buf struct buf assistant = { 0 };
    conversation_say(&h, span_of("Say OK."));
    if (ask(c, &(struct request){ &h, &body, &h }, out, &assistant, err) < 0)
        return -1;
    client_learn(c, true);
    struct buf *line = &out->pending;
    emit_record(line, "probe");
    emit_str(line, "provider", c->target.vendor->name);
    emit_str(line, "api", c->target.wire->name);
    emit_str(line, "base_url", c->target.base_url);
    emit_str(line, "model", c->target.name);
    emit_str(line, "key_source", c->key.source);
    facts_emit(line, &c->target.facts);
    emit_end(line);
    return 0;
}

static int converse(const struct cli_args *args, struct output *out, struct error *err) {
    if (args->count == 0 && (flags.skip_stdin || isatty(STDIN_FILENO)))
        return fail(err, ERR_USAGE, "there is nothing to ask; give a prompt, or records on stdin");
    if (args->count == 0)
        return stage_run(args->flags, (struct span){ 0 }, out, err);
    auto_prompt struct prompt prompt = { 0 };
    auto_buf struct buf text = { 0 };
    if (prompt_read(&prompt, args->words, flags.skip_stdin, err) < 0)
        return -1;
    prompt_join(&prompt, &text);
    return stage_run(args->flags, buf_span(&text), out, err);
}

static int work(const struct cli_args *args, struct output *out, struct error *err) {
    if (flags.list_vendors) {
        offers_list_vendors(&out->pending);
        return 0;
    }
    if (flags.list_offers) {
        offers_find(&out->pending);
        return 0;
    }
    if (!flags.decode && !flags.list_models && !flags.probe && !flags.trial && !flags.refresh)
        return converse(args, out, err);
    auto_setup struct setup setup = { 0 };
    if (setup_alone(&setup, args->flags, err) < 0)
        return -1;
    if (flags.decode)
        return decode(setup.settings, out, err);
    if (flags.refresh)
        return learnt_refresh_catalog(settings_str(setup.settings, "catalog_url"), &out->pending,
                                      err);
    /* With no model set, listing starts from the first of providers. */
    auto_jv jv providers = settings_get(setup.settings, "providers");
    struct json_walk first = json_walk(providers);
    if (flags.list_models && !json_str(setup.settings, "model") && json_next(&first))
        json_set(&setup.settings, "model", jv_string_fmt("%s/", first.key));
    const char *usual = route_usual_model(setup.settings);
    if (usual)
        json_set(&setup.settings, "model", jv_string(usual));
    auto_client struct client client = { .setup = &setup };
    if (client_configure(&client, setup.settings, err) < 0)
        return -1;
    if (flags.list_models)
        return client_list_models(&client, &out->pending, err);
    if (!client.target.model)
        return fail(err, ERR_CONFIG, "no model is set; run 'agent init', or give --model");
    return flags.probe ? probe(&client, out, err) : trial_run(&client, out, err);
}

static int run(const struct cli_args *args, struct error *err) {
    if (flags.decode + flags.list_models + flags.list_vendors + flags.list_offers + flags.trial +
            flags.probe + flags.refresh + (args->count > 0) >
        1)
        return fail(err, ERR_USAGE,
                    "give only one of a prompt, --decode, --list-models, --list-vendors, "
                    "--list-offers, --trial, --probe "
                    "and --refresh-catalog");
    if (flags.text && (flags.raw || flags.jq))
        return fail(err, ERR_USAGE, "--text goes with neither --raw nor --jq");
    auto_output struct output out = { .text = flags.text,
                                      .raw = flags.raw,
                                      .terminal = isatty(STDOUT_FILENO) };
    if (flags.jq && !(out.filter = filter_compile(flags.jq, err)))
        return fail_context(err, "--jq");
    int status = work(args, &out, err);
    if (status > 0)
        return status;
    if (status == 0 && output_flush(&out, err) == 0)
        return out.cut ? fail(err, ERR_PROVIDER,
                              "the reply was cut off by the output limit; raise max_output_tokens")
                       : 0;
    if (!out.failure_shown && err->kind != ERR_USAGE)
        record_error(&out.pending, err);
    output_flush(&out, &(struct error){ 0 });
    return -1;
}

static const struct cli_command program = {
    .name = "agent-stream",
    .usage = "[PROMPT]",
    .help =
        "Send a prompt, or the conversation on stdin, to a model, and print its reply as records.",
    .run = run,
    .options = options,
    .settings = (const struct key *const[]){ keys_model, NULL },
    .max_words = CLI_ANY,
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
