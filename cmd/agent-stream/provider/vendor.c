#include "provider/vendor.h"

#include <strings.h>

#define EFFORT "\"reasoning_effort\":\"$\""
#define SWITCH(state) "\"thinking\":{\"type\":\"" state "\"}"
#define TEMPLATE(state) "\"chat_template_kwargs\":{\"enable_thinking\":" state "}"
#define BEDROCK "https://bedrock-mantle.{region:AWS_REGION AWS_DEFAULT_REGION}.api.aws"
#define ZAI_DIALECT                                                                                \
    .thinking_on = "\"thinking\":{\"type\":\"enabled\",\"clear_thinking\":false}," EFFORT,         \
    .thinking_off = SWITCH("disabled"), .efforts = "- low low high high max max",                  \
    .quirks = QUIRK_OVERFILLS | QUIRK_TOOL_STREAM

const struct vendor vendors[] = {
    { "anthropic", "claude", "https://api.anthropic.com", .api = "anthropic",
      .other = { "chat", "https://api.anthropic.com/v1" }, .hosts = "anthropic.com",
      .prefixes = "claude-", .key_variables = "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN",
      .url_variable = "ANTHROPIC_BASE_URL", .model = "claude-sonnet-5-6" },
    { "openai", "gpt", "https://api.openai.com/v1", .api = "responses", .hosts = "openai.com",
      .prefixes = "gpt- o1 o3 o4 chatgpt-", .key_variables = "OPENAI_API_KEY",
      .url_variable = "OPENAI_BASE_URL", .model = "gpt-6.2-sol", .thinking_on = EFFORT,
      .quirks = QUIRK_COMPLETION_CAP | QUIRK_CACHE_KEY | QUIRK_STORES | QUIRK_NO_REASONING },
    { "deepseek", NULL, "https://api.deepseek.com",
      .other = { "anthropic", "https://api.deepseek.com/anthropic" }, .hosts = "deepseek.com",
      .prefixes = "deepseek-", .key_variables = "DEEPSEEK_API_KEY", .model = "deepseek-v4-pro",
      .thinking_on = SWITCH("enabled") "," EFFORT, .thinking_off = SWITCH("disabled"),
      .efforts = "- low low high high max max", .quirks = QUIRK_NEEDS_REASONING },
    { "minimax", NULL, "https://api.minimax.io/anthropic", .api = "anthropic",
      .other = { "chat", "https://api.minimax.io/v1" }, .hosts = "minimax.io minimaxi.com",
      .prefixes = "minimax-", .key_variables = "MINIMAX_API_KEY", .model = "MiniMax-M4",
      .thinking_on = "\"reasoning_split\":true", .thinking_off = SWITCH("disabled"),
      .quirks = QUIRK_COMPLETION_CAP | QUIRK_KEEPS_TAGS },
    /* Not all of aliyuncs.com: anybody can rent a name there. */
    { "qwen", "dashscope alibaba", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
      .hosts = "dashscope.aliyuncs.com dashscope-intl.aliyuncs.com dashscope-us.aliyuncs.com",
      .prefixes = "qwen qwq-", .key_variables = "DASHSCOPE_API_KEY",
      .thinking_on = "\"enable_thinking\":true,\"thinking_budget\":#",
      .thinking_off = "\"enable_thinking\":false", .quirks = QUIRK_QUOTA_REFILLS },
    { "xiaomi", "xiaomimimo mimo", "https://api.xiaomimimo.com/v1",
      .other = { "anthropic", "https://api.xiaomimimo.com/anthropic" }, .hosts = "xiaomimimo.com",
      .prefixes = "mimo-", .key_variables = "MIMO_API_KEY XIAOMI_API_KEY", .model = "mimo-v2.6-pro",
      .thinking_on = SWITCH("enabled"), .thinking_off = SWITCH("disabled"),
      .quirks = QUIRK_COMPLETION_CAP | QUIRK_NEEDS_REASONING },
    { "zai", "z.ai", "https://api.z.ai/api/paas/v4",
      .other = { "anthropic", "https://api.z.ai/api/anthropic" }, .hosts = "z.ai bigmodel.cn",
      .prefixes = "glm-", .key_variables = "ZAI_API_KEY", .model = "glm-5.4", ZAI_DIALECT },
    { "openrouter", NULL, "https://openrouter.ai/api/v1", .hosts = "openrouter.ai",
      .key_variables = "OPENROUTER_API_KEY", .session_header = "x-session-id",
      .model = "~anthropic/claude-sonnet-latest", .thinking_on = "\"reasoning\":{\"effort\":\"$\"}",
      .thinking_off = "\"reasoning\":{\"effort\":\"none\"}",
      .efforts = "- minimal low medium high xhigh xhigh",
      .quirks = QUIRK_CACHE_MARKS | QUIRK_CHAT_SEARCH },
    { "gemini", "google", "https://generativelanguage.googleapis.com/v1beta/openai",
      .hosts = "generativelanguage.googleapis.com", .prefixes = "gemini-",
      .key_variables = "GEMINI_API_KEY", .model = "gemini-3.8-flash", .thinking_on = EFFORT,
      .quirks = QUIRK_SIGNED_CALLS | QUIRK_NO_REASONING },
    { "groq", NULL, "https://api.groq.com/openai/v1", .hosts = "groq.com",
      .key_variables = "GROQ_API_KEY", .thinking_on = EFFORT,
      .quirks = QUIRK_COMPLETION_CAP | QUIRK_NO_REASONING },
    { "mistral", NULL, "https://api.mistral.ai/v1", .hosts = "mistral.ai",
      .prefixes = "mistral- magistral- devstral- codestral-", .key_variables = "MISTRAL_API_KEY",
      .session_header = "x-affinity", .model = "mistral-large-latest", .thinking_on = EFFORT,
      .efforts = "- high high high high high high",
      .quirks = QUIRK_USAGE_UNASKED | QUIRK_CACHE_KEY | QUIRK_NO_REASONING | QUIRK_THINKING_PARTS |
                QUIRK_SHORT_IDS | QUIRK_NO_USER_AFTER_TOOL },
    { "xai", "x.ai grok", "https://api.x.ai/v1", .hosts = "x.ai", .prefixes = "grok-",
      .key_variables = "XAI_API_KEY", .session_header = "x-grok-conv-id", .model = "grok-4.7",
      .thinking_on = EFFORT, .quirks = QUIRK_REASONING_UNCOUNTED },
    { "moonshot", "kimi moonshotai", "https://api.moonshot.ai/v1",
      .hosts = "moonshot.ai moonshot.cn", .prefixes = "kimi- moonshot-",
      .key_variables = "MOONSHOT_API_KEY", .model = "kimi-k3", .thinking_on = SWITCH("enabled"),
      .thinking_off = SWITCH("disabled"), .quirks = QUIRK_COMPLETION_CAP | QUIRK_NEEDS_REASONING },
    { "ollama", NULL, "http://localhost:11434/v1", .hosts = "ollama.com", .port = "11434",
      .key_variables = "OLLAMA_API_KEY", .thinking_on = EFFORT,
      .thinking_off = "\"reasoning_effort\":\"none\"", .quirks = QUIRK_CUTS_PROMPT, .local = true },
    { "llama.cpp", "llamacpp llama-cpp", "http://localhost:8080/v1",
      .thinking_on = TEMPLATE("true"), .thinking_off = TEMPLATE("false"), .local = true },
    { "vllm", NULL, "http://localhost:8000/v1", .thinking_on = TEMPLATE("true"),
      .thinking_off = TEMPLATE("false"), .local = true },
    { "lmstudio", "lm-studio", "http://localhost:1234/v1", .port = "1234", .thinking_on = EFFORT,
      .local = true },
    { "zai-coding", NULL, "https://api.z.ai/api/coding/paas/v4", .hosts = "z.ai bigmodel.cn",
      .key_variables = "ZAI_API_KEY", .model = "glm-5.4", ZAI_DIALECT, .never_guessed = true },
    { "kimi-coding", NULL, "https://api.kimi.com/coding/v1", .hosts = "api.kimi.com",
      .key_variables = "KIMI_API_KEY", .model = "kimi-for-coding", .thinking_on = SWITCH("enabled"),
      .thinking_off = SWITCH("disabled"), .quirks = QUIRK_NEEDS_REASONING, .never_guessed = true },
    { "chatgpt", NULL, "https://api.openai.com/v1", .api = "responses", .model = "gpt-6.2-sol",
      .quirks = QUIRK_NO_CAP, .never_guessed = true, .signs_in = true },
    { "azure", "azure-openai", "https://{resource:AZURE_OPENAI_RESOURCE_NAME}.openai.azure.com",
      .api = "responses", .hosts = "openai.azure.com cognitiveservices.azure.com",
      .key_variables = "AZURE_OPENAI_API_KEY", .url_variable = "AZURE_OPENAI_ENDPOINT",
      .key_header = "api-key", .path = "/openai/v1", .thinking_on = EFFORT,
      .quirks = QUIRK_COMPLETION_CAP | QUIRK_CACHE_KEY | QUIRK_NO_REASONING,
      .never_guessed = true },
    { "foundry", NULL, "https://{resource:ANTHROPIC_FOUNDRY_RESOURCE}.services.ai.azure.com",
      .api = "anthropic", .hosts = "services.ai.azure.com",
      .key_variables = "ANTHROPIC_FOUNDRY_API_KEY", .url_variable = "ANTHROPIC_FOUNDRY_BASE_URL",
      .path = "/anthropic", .thinking_on = EFFORT, .never_guessed = true },
    { "bedrock", "amazon-bedrock", BEDROCK "/anthropic", .api = "anthropic",
      .other = { "responses", BEDROCK "/openai/v1" }, .hosts = "api.aws",
      .key_variables = "AWS_BEARER_TOKEN_BEDROCK",
      .url_variable = "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", .model = "anthropic.claude-opus-5-5",
      .thinking_on = EFFORT, .quirks = QUIRK_BEARER | QUIRK_AWS, .never_guessed = true },
    { "vertex", "google-vertex", "https://aiplatform.googleapis.com/v1", .api = "anthropic",
      .url_variable = "ANTHROPIC_VERTEX_BASE_URL", .key_command = "gcloud auth print-access-token",
      .endpoint = "projects/{project:ANTHROPIC_VERTEX_PROJECT_ID}/locations/"
                  "{region:CLOUD_ML_REGION}/publishers/"
                  "anthropic/models/{}:streamRawPredict",
      .model = "claude-opus-5-5", .quirks = QUIRK_BEARER | QUIRK_VERTEX, .never_guessed = true },
    { "generic", .thinking_on = EFFORT, .quirks = QUIRK_CACHE_MARKS },
    { 0 },
};

static bool starts(const char *text, struct span word) {
    return strncasecmp(text, word.ptr, word.len) == 0;
}

static bool equals(const char *text, struct span word) {
    return starts(text, word) && text[word.len] == '\0';
}

static bool lies_under(const char *host, struct span domain) {
    size_t length = strlen(host);
    if (length < domain.len)
        return false;
    const char *tail = host + length - domain.len;
    return starts(tail, domain) && (tail == host || tail[-1] == '.');
}

static bool any(const char *list, bool (*fits)(const char *, struct span), const char *text) {
    struct span rest = span_of(list);
    for (struct span word; text && span_split(&rest, ' ', &word);)
        if (fits(text, word))
            return true;
    return false;
}

const struct vendor *vendor_named(const char *name) {
    for (const struct vendor *v = vendors; v->name; v++)
        if (any(v->name, equals, name) || any(v->aliases, equals, name))
            return v;
    return NULL;
}

bool vendor_owns_host(const struct vendor *v, const char *host) {
    return any(v->hosts, lies_under, host);
}

const struct vendor *vendor_at(const char *host, const char *port) {
    for (const struct vendor *v = vendors; v->name; v++)
        if (vendor_owns_host(v, host) || any(v->port, equals, port))
            return v;
    return NULL;
}

const struct vendor *vendor_of_model(const char *model) {
    for (const struct vendor *v = vendors; v->name; v++)
        if (any(v->prefixes, starts, model))
            return v;
    return NULL;
}
