/* vendor.h: everything that differs between vendors, as one table. */
#pragma once

#include "base/buf.h"

/* What a vendor needs, or does, that the plain protocol does not. Most are about Chat. */
enum quirk {
    QUIRK_COMPLETION_CAP = 1 << 0,  /* max_completion_tokens in place of max_tokens */
    QUIRK_USAGE_UNASKED = 1 << 1,   /* stream_options would be refused */
    QUIRK_CACHE_KEY = 1 << 2,       /* takes prompt_cache_key */
    QUIRK_CACHE_MARKS = 1 << 3,     /* passes cache_control on to Claude models */
    QUIRK_NEEDS_REASONING = 1 << 4, /* reasoning_content with every call, even if empty */
    QUIRK_NO_REASONING = 1 << 5,    /* reasoning in the history would be refused */
    QUIRK_KEEPS_TAGS = 1 << 6,      /* <think> text goes back in the content */
    QUIRK_SIGNED_CALLS = 1 << 7,    /* a thought signature on each reply's first call */
    QUIRK_SHORT_IDS = 1 << 8,       /* call ids of exactly nine letters or digits */
    QUIRK_NO_USER_AFTER_TOOL = 1 << 9,
    QUIRK_REASONING_UNCOUNTED = 1 << 10, /* completion_tokens leaves reasoning out */
    QUIRK_CUTS_PROMPT = 1 << 11,         /* in silence, to a window that only /api/ps tells */
    QUIRK_OVERFILLS = 1 << 12,           /* answers a prompt that is past the window */
    QUIRK_QUOTA_REFILLS = 1 << 13,       /* its limit for a minute is a 429 insufficient_quota */
    QUIRK_THINKING_PARTS = 1 << 14,      /* thinking goes back as a part of the content */
    QUIRK_TOOL_STREAM = 1 << 15,         /* is silent until a call is whole, unless it is asked */
    QUIRK_STORES = 1 << 16,              /* takes store and prompt_cache_retention */
    QUIRK_BEARER = 1 << 17,              /* its key goes in Authorization on every wire */
    QUIRK_AWS = 1 << 18,         /* without a key, requests are signed with AWS's variables */
    QUIRK_VERTEX = 1 << 19,      /* the region is in the host, and the model in the address */
    QUIRK_NO_CAP = 1 << 20,      /* refuses a limit on output */
    QUIRK_CHAT_SEARCH = 1 << 21, /* has OpenRouter's web search tool */
};

/* In an address or endpoint, {name:A B} stands for the setting cloud.name or else the first of
 * those variables that is set, and {} for the model. */
struct vendor {
    const char *name;
    const char *aliases;  /* these lists are separated by spaces */
    const char *base_url; /* for api */
    const char *api;      /* NULL: chat */
    struct {
        const char *api, *url;
    } other;              /* another family of protocols that it speaks, and where */
    const char *hosts;    /* its own, and so all below them */
    const char *port;     /* that gives it away on any host */
    const char *prefixes; /* of its models' names */
    const char *key_variables;
    const char *url_variable;   /* another address to which the key may go */
    const char *key_header;     /* in place of the wire's, but for a token; or NULL */
    const char *key_command;    /* prints the key, if the user has given none */
    const char *path;           /* for an address that has none; its own api is only there */
    const char *endpoint;       /* in place of the wire's */
    const char *session_header; /* routes a session's requests to one cache */
    const char *model;          /* one to start with */
    /* Members for a Chat request that turn thinking on and off. $ stands for the effort, and # for
     * a budget in tokens. */
    const char *thinking_on, *thinking_off;
    const char *efforts; /* its word for each level from off to max, "-" for none; or NULL */
    unsigned quirks;
    bool never_guessed; /* it has other makers' models, or is a plan: a setting must name it */
    bool signs_in;      /* its key is the token of 'agent login NAME' */
    bool local;         /* it needs no key, and its models are not those of the catalog */
};

/* Ends with the generic one, which fits any server, and then with { 0 }. */
extern const struct vendor vendors[];

/* These return NULL if none fits. Letter case does not matter. */
const struct vendor *vendor_named(const char *name);
const struct vendor *vendor_at(const char *host, const char *port);
const struct vendor *vendor_of_model(const char *model);
bool vendor_owns_host(const struct vendor *v, const char *host);
