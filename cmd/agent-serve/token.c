#include "token.h"

#include "base/id.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"

#define VARIABLE "AGENT_SERVER_TOKEN"

static int take(struct span text, const char *source, char **token, struct error *err) {
    text = span_trim(text);
    bool printable = text.len > 0 && text.len <= 512;
    for (size_t i = 0; i < text.len; i++)
        printable = printable && text.ptr[i] > ' ' && text.ptr[i] < 0x7f;
    if (!printable)
        return fail(err, ERR_CONFIG,
                    "%s does not hold a token; give one word of up to 512 ASCII characters",
                    source);
    *token = span_dup(text);
    return 0;
}

static int read_token(const char *path, char **token, struct error *err) {
    auto_buf struct buf text = { 0 };
    return file_read_text(path, &text, err) < 0 ? -1 : take(buf_span(&text), path, token, err);
}

int token_given(jv settings, char **token, struct error *err) {
    const char *value = getenv(VARIABLE), *path = json_str(settings, "server_token_file");
    *token = NULL;
    int status = value && *value ? take(span_of(value), VARIABLE, token, err)
                 : path          ? read_token(path, token, err)
                                 : 0;
    unsetenv(VARIABLE);
    return status;
}

int token_for_server(jv settings, char **token, struct error *err) {
    if (token_given(settings, token, err) < 0)
        return -1;
    if (*token)
        return 0;
    auto_mem char *folder = paths_in(PLACE_STATE, "serve"), *path = paths_resolve(folder, "token");
    auto_mem char *fresh = mem_format("%s\n", id_token().text);
    auto_fd int lock = file_lock_folder(folder, err);
    if (lock < 0 ||
        (access(path, F_OK) < 0 && file_replace_synced(path, span_of(fresh), 0600, err) < 0))
        return -1;
    return read_token(path, token, err);
}
