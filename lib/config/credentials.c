#include "config/credentials.h"

#include "base/mem.h"

/* A test holds that every variable in agent-stream's table of vendors is here. */
static const char *const variables[] = {
    "AGENT_API_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "OPENAI_API_KEY",
    "DEEPSEEK_API_KEY",
    "MINIMAX_API_KEY",
    "DASHSCOPE_API_KEY",
    "MIMO_API_KEY",
    "XIAOMI_API_KEY",
    "ZAI_API_KEY",
    "OPENROUTER_API_KEY",
    "GEMINI_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "XAI_API_KEY",
    "MOONSHOT_API_KEY",
    "OLLAMA_API_KEY",
    "KIMI_API_KEY",
    "AZURE_OPENAI_API_KEY",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_ACCESS_KEY_ID", /* no secret, but alone it keeps AWS's programs from their own files */
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
};

/* The keys that came from a file or a command. Like the environment, it is the process's own. */
static jv others;

/* entry is a name, or NAME=VALUE. */
static bool is_key_variable(const char *entry) {
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (span_is((struct span){ entry, strcspn(entry, "=") }, variables[i]))
            return true;
    return false;
}

void credentials_conceal(void) {
    for (char **entry = environ; *entry; entry++) {
        if (!is_key_variable(*entry))
            continue;
        /* The kernel shows the strings that it made at exec, wherever environ points now. */
        char *original = *entry;
        auto_mem char *name = span_dup((struct span){ original, strcspn(original, "=") });
        setenv(name, span_skip(span_of(original), strlen(name) + 1).ptr, true);
        explicit_bzero(original, strlen(original));
    }
}

char **credentials_stripped_environment(void) {
    size_t count = 0;
    char **kept = mem_grow(NULL, 0, sizeof *kept);
    for (char **entry = environ; *entry; entry++) {
        if (is_key_variable(*entry))
            continue;
        kept[count++] = *entry;
        kept = mem_grow(kept, count, sizeof *kept);
    }
    kept[count] = NULL;
    return kept;
}

jv credentials_all(void) {
    jv all = json_length(others) ? jv_copy(others) : jv_object();
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (span_of(getenv(variables[i])).len)
            json_set(&all, variables[i], jv_string(getenv(variables[i])));
    return all;
}

void credentials_emit(struct buf *out, jv settings, bool all) {
    auto_jv jv known = credentials_all(), chosen = jv_invalid(), text = json_text(settings);
    for (struct json_walk w = json_walk(known); json_next(&w);)
        if (all || (is_key_variable(w.key) && strstr(jv_string_value(text), w.key)))
            json_set(&chosen, w.key, jv_copy(w.value));
    emit_jv(out, "secrets", chosen);
}

void credentials_take(struct record r) {
    auto_jv jv secrets = json_of_raw(record_get(r, "secrets"));
    for (struct json_walk w = json_walk(secrets); json_next(&w);) {
        if (json_span(w.value).ptr && is_key_variable(w.key))
            setenv(w.key, json_span(w.value).ptr, 1);
        else if (json_span(w.value).ptr)
            json_set(&others, w.key, jv_copy(w.value));
    }
}
