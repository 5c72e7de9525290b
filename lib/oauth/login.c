#include "oauth/login.h"

#include "base/clock.h"
#include "base/mem.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "oauth/oauth.h"
#include "proc/capture.h"
#include "trust/digest.h"

#define VERSION 1

char *login_name_of(const char *url) {
    return mem_format("mcp-%.32s", digest_of(span_of(url)).hex);
}

static char *path_of(const char *name) {
    auto_mem char *file = mem_format("logins/%s.json", name);
    return paths_in(PLACE_STATE, file);
}

static int lock(struct error *err) {
    auto_mem char *folder = paths_in(PLACE_STATE, "logins");
    return file_lock_folder(folder, err);
}

int login_read(const char *name, jv *out, struct error *err) {
    auto_mem char *path = path_of(name);
    int status = json_file_read(path, VERSION, out, err);
    if (status < 0 && err->kind == ERR_INPUT)
        err->kind = ERR_AUTH;
    return status;
}

static int read_signed_in(const char *name, jv *out, struct error *err) {
    if (login_read(name, out, err) < 0 && err->kind != ERR_NOT_FOUND)
        return -1;
    return oauth_is_token(json_str(*out, "access_token"))
               ? 0
               : fail(err, ERR_NOT_FOUND, "you are not signed in");
}

bool login_exists(const char *name) {
    auto_jv jv login = jv_invalid();
    return read_signed_in(name, &login, &(struct error){ 0 }) == 0;
}

static int write_locked(const char *name, jv login, struct error *err) {
    auto_mem char *path = path_of(name);
    return json_file_write(path, VERSION, jv_copy(login), err);
}

int login_write(const char *name, jv login, struct error *err) {
    auto_fd int held = lock(err);
    return held < 0 ? -1 : write_locked(name, login, err);
}

int login_end(const char *name, struct error *unrevoked, struct error *err) {
    auto_fd int held = lock(err);
    auto_jv jv login = jv_invalid(), fields = jv_object(), answer = jv_invalid();
    if (held < 0 || read_signed_in(name, &login, err) < 0)
        return -1;
    json_set(&fields, "token",
             json_get(login, json_str(login, "refresh_token") ? "refresh_token" : "access_token"));
    /* The client stays registered, for the next sign-in. */
    json_set(&login, "access_token", jv_invalid());
    json_set(&login, "refresh_token", jv_invalid());
    if (write_locked(name, login, err) < 0)
        return -1;
    drop_fd(&held);
    if (!json_str(login, "revoke_url"))
        error_set(unrevoked, ERR_PROVIDER, "the server has no address for that");
    else if (oauth_ask_as(login, "revoke_url", fields, &answer, unrevoked) == 0)
        unrevoked->kind = ERR_NONE;
    return 0;
}

struct renewal {
    const char *name, *stale; /* the token that is to be replaced */
};

static int refresh(const struct renewal *r, struct error *err) {
    auto_fd int held = lock(err);
    auto_jv jv login = jv_invalid(), fields = jv_object();
    if (held < 0 || read_signed_in(r->name, &login, err) < 0)
        return -1;
    if (strcmp(json_str(login, "access_token"), r->stale) != 0)
        return 0; /* another agent has refreshed it meanwhile */
    json_set(&fields, "grant_type", jv_string("refresh_token"));
    json_set(&fields, "refresh_token", json_get(login, "refresh_token"));
    if (oauth_grant(&login, fields, err) < 0)
        return fail_context(err, err->kind == ERR_AUTH ? "the sign-in has ended"
                                                       : "cannot refresh the sign-in");
    return write_locked(r->name, login, err);
}

/* Runs in a child that outlives us: a refresh token works once, so its successor must be saved even
 * if we are killed meanwhile. The child's status is the kind of its error, and its output the
 * message. */
static int refresh_apart(void *context) {
    struct error err = { 0 };
    if (refresh(context, &err) == 0)
        return 0;
    fd_write(STDOUT_FILENO, span_of(err.message), &(struct error){ 0 });
    return (int)err.kind;
}

char *login_token(const char *name, const char *url, const char *refused, struct error *err) {
    auto_jv jv login = jv_invalid(), fresh = jv_invalid();
    if (read_signed_in(name, &login, err) < 0)
        return NULL;
    const char *token = json_str(login, "access_token");
    if (!span_is(span_of(json_str(login, "for")), url))
        return fail_null(err, ERR_NOT_FOUND, "you are not signed in for %s", url);
    bool stale = span_is(span_of(refused), token) ||
                 json_int(login, "renew_at", INT64_MAX) <= clock_wall_ms();
    if (!stale || !json_str(login, "refresh_token"))
        return mem_strdup(token);
    auto_capture struct capture c = { 0 };
    struct proc_spec spec = { .body = refresh_apart,
                              .context = &(struct renewal){ name, token },
                              .group = PROC_OWN_SESSION,
                              .death_signal = PROC_OUTLIVES };
    if (capture_run(spec, &c, err) < 0)
        return NULL;
    if (c.status > ERR_CLOSED)
        return fail_null(err, ERR_NETWORK, "the refresh of the sign-in was interrupted");
    if (c.status)
        return fail_null(err, (enum error_kind)c.status, "%s", buf_str(&c.out));
    return read_signed_in(name, &fresh, err) < 0 ? NULL
                                                 : mem_strdup(json_str(fresh, "access_token"));
}
