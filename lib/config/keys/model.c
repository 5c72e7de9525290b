/* Which model to ask, and how to reach it. */
#include "config/apis.h"
#include "config/key.h"

#define NAME(name) #name,
static const char *const apis[] = { APIS(NAME) NULL };
const char *const key_thinking_levels[] = {
    "off", "minimal", "low", "medium", "high", "xhigh", "max", NULL,
};

static const struct key rates[] = {
    { "input", KEY_NUMBER, "for input that is not cached", .required = true },
    { "output", KEY_NUMBER, "for output, thinking included", .required = true },
    { "cache_read", KEY_NUMBER, "for input read from the cache; by default as input" },
    { "cache_write", KEY_NUMBER, "for input written to the cache; by default as input" },
    { 0 },
};

static const struct key facts[] = {
    { "context_window", KEY_COUNT, "its window in tokens" },
    { "max_output_tokens", KEY_COUNT, "the longest reply that it can give" },
    { "price", KEY_GROUP, "US dollars for a million tokens", .members = rates },
    { 0 },
};

static const struct key model[] = { { .type = KEY_GROUP, .members = facts } };

static const struct key cloud[] = {
    { "region", KEY_STRING, "at Bedrock or Vertex" },
    { "project", KEY_STRING, "at Vertex" },
    { "resource", KEY_STRING, "at Azure or Foundry" },
    { 0 },
};

static const struct key endpoint[] = {
    { "provider", KEY_STRING, "the vendor, where its address does not tell" },
    { "api", KEY_CHOICE, "the wire protocol", .choices = apis },
    { "base_url", KEY_STRING, "its address" },
    { "cloud", KEY_GROUP, "what a cloud's address is made of", .members = cloud },
    { "api_key", .retired = "set api_key_file or api_key_command" },
    { "api_key_file", KEY_PATH, "a file that holds its key" },
    { "api_key_command", KEY_STRING, "a shell command that prints its key" },
    { "context_window", KEY_COUNT, "the window of its models, in tokens" },
    { 0 },
};

static const struct key provider[] = {
    { .type = KEY_GROUP, .members = endpoint, .may_be_bare = true }
};

/* No model's name would lead to such an entry, so its requests would go to the default endpoint. */
static int check_provider_names(jv providers, struct error *err) {
    for (struct json_walk w = json_walk(providers); json_next(&w);)
        if (strchr(w.key, '/'))
            return fail(err, ERR_CONFIG,
                        "'%s' has a slash; name only the provider here, and its model in 'model'",
                        w.key);
    return 0;
}

const struct key keys_model[] = {
    { "model", KEY_STRING, "the model to ask", .scope = KEY_PROJECT, .flag = "model", .letter = 'm',
      .arg = "NAME", .variable = "AGENT_MODEL" },
    { "provider", KEY_STRING, "the vendor, where its address does not tell", .flag = "provider",
      .arg = "NAME", .variable = "AGENT_PROVIDER" },
    { "api", KEY_CHOICE, "the wire protocol", .choices = apis, .flag = "api", .arg = "API",
      .variable = "AGENT_API" },
    { "base_url", KEY_STRING, "the provider's address", .flag = "base-url", .arg = "URL",
      .variable = "AGENT_BASE_URL" },
    { "cloud", KEY_GROUP, "what a cloud's address is made of", .members = cloud },
    { "api_key", .retired = "set $AGENT_API_KEY or api_key_file, or run 'agent init'" },
    { "api_key_file", KEY_PATH, "a file that holds the key" },
    { "api_key_command", KEY_STRING, "a shell command that prints the key" },
    { "providers", KEY_MAP, "more endpoints, each for the models named NAME/MODEL",
      .members = provider, .check = check_provider_names },
    { "fallback", KEY_LIST, "models to go on with when one is down or out of quota",
      .members = key_string, .replaces = true, .commas = true, .flag = "fallback",
      .arg = "MODELS" },
    { "summary_model", KEY_STRING, "the model that writes summaries" },
    { "web_search", KEY_BOOL, "let the model use its provider's web search", .flag = "web-search" },
    { "thinking", KEY_CHOICE, "how hard the model thinks", .choices = key_thinking_levels,
      .scope = KEY_PROJECT, .flag = "thinking", .arg = "LEVEL" },
    { "max_output_tokens", KEY_COUNT, "the most tokens in one reply", .scope = KEY_PROJECT,
      .flag = "max-output-tokens", .arg = "N" },
    { "context_window", KEY_COUNT, "the model's window in tokens, where it is not known",
      .scope = KEY_PROJECT },
    { "models", KEY_MAP, "windows and prices, by the model's name", .members = model },
    { "catalog_url", KEY_STRING, "where --refresh-catalog reads windows and prices",
      .fallback = "https://models.dev/api.json" },
    { "retries", KEY_COUNT, "times to repeat a failed request: 3, or 10 if the provider is busy",
      .flag = "retries", .arg = "N" },
    { "retry_delay", KEY_NUMBER, "seconds before the first repeat; it doubles", .fallback = "2" },
    { "inline_think_tags", KEY_BOOL, "take a <think> block that opens a reply for thinking",
      .fallback = "true" },
    { "long_cache", KEY_BOOL, "ask the provider to keep the prompt cached through a long pause" },
    { "cache_seconds", KEY_COUNT, "how long the provider keeps a prompt cached, if not as usual" },
    { "idle_timeout", KEY_NUMBER, "seconds of silence that fail a request; 0 for no limit",
      .fallback = "300" },
    { "replay", KEY_PATH, "answer with a session's replies, and use no network", .scope = KEY_RUN,
      .flag = "replay", .arg = "FILE" },
    { 0 },
};
