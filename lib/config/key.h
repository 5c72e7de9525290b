/* key.h: a setting is one row, which gives its YAML key, type, default, flag and variable. Rows
 * come in tables that end with { 0 }, one for each subject, in keys/. */
#pragma once

#include "json/json.h"

enum key_type {
    KEY_STRING,
    KEY_PATH,   /* a string in which a leading ~ is expanded */
    KEY_CHOICE, /* one of choices, in any letter case */
    KEY_BOOL,
    KEY_COUNT,  /* a whole number from 0 */
    KEY_NUMBER, /* from 0 */
    KEY_LIST,   /* of members[0]; a lone element will do. Layers are joined */
    KEY_MAP,    /* from names that the user picks to members[0]. Layers merge name by name */
    KEY_GROUP,  /* of the keys in the table members. Layers merge key by key */
    KEY_ANY,    /* any YAML */
};

enum key_scope {
    KEY_USER,    /* the user's own config, flags and variables */
    KEY_PROJECT, /* a trusted project's config too */
    KEY_RUN,     /* flags and variables only */
};

struct key {
    const char *name;
    enum key_type type;
    const char *help;
    const char *fallback;       /* the default, as it would be typed */
    const char *const *choices; /* ends with NULL */
    const struct key *members;
    enum key_scope scope; /* counts at the top level only */
    bool user_only;       /* a project cannot set it, though it can the group that it is in */
    bool shorthand;       /* a group may be written as its first member's value alone */
    bool may_be_bare;     /* a group that is named with no value is empty, not unset */
    bool required;        /* within its group */
    bool replaces;        /* a later layer's list replaces an earlier one's */
    bool commas;          /* a flag's or a scalar's text is a list, split at commas */
    bool tightens;        /* choices get stricter, and no later file can go back among them */
    char letter;          /* of its flag */
    const char *retired;  /* using the key is an error, and this says what to do instead */
    /* A further check on the value, once it has the right type. */
    int (*check)(jv value, struct error *err);

    /* For top-level keys. A flag with no arg sets true, or false if its name starts "no-". */
    const char *flag, *arg, *variable;
    const char *opposite; /* for a flag that sets true, another that sets false */
};

/* Element rows, for lists and maps of plain values. */
extern const struct key key_string[], key_path[];
/* The choices that a profile shares with the settings. */
extern const char *const key_sandbox_levels[], *const key_thinking_levels[];
/* In the order of enum permission_mode. */
extern const char *const key_permission_modes[];
/* The place of value among the key's choices; -1 if it is none of them. */
int key_rank(const struct key *key, jv value);

extern const struct key keys_model[], keys_tools[], keys_confine[], keys_hooks[], keys_run[],
    keys_project[], keys_start[], keys_tui[], keys_client[], keys_mcp[];
/* Every table; ends with NULL. */
extern const struct key *const key_tables[];

/* The row of that name in a table, or NULL. */
const struct key *key_in(const struct key *table, struct span name);
/* The row for a name that a user wrote in a file, in any letter case. tables ends with NULL. */
const struct key *key_lookup(const struct key *const tables[], const char *name, struct error *err);
/* The row for a path such as "env.pass" in any table, or NULL. */
const struct key *key_find(const char *path);
/* Reads text as key's type: a scalar, or a list's element(s). The caller owns *out. */
int key_parse(const struct key *key, const char *text, jv *out, struct error *err);
/* The same for a JSON value, which is borrowed. A list or a mapping is taken as it is. */
int key_accept(const struct key *key, jv value, jv *out, struct error *err);
/* later on top of earlier; one that tightens stays if a file would loosen it. Borrows both, either
 * of which may be invalid. The caller owns the result. */
jv key_merge(const struct key *key, jv earlier, jv later, bool from_file);
/* The same, for two objects of top-level keys. */
jv key_merge_all(jv earlier, jv later, bool from_file);
