#include "trust/store.h"

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "trust/digest.h"
#include "json/emit.h"

enum { VERSION = 1 };

char *store_path(const char *workspace, const char *name) {
    auto_mem char *within = mem_format("trust/%s/%s", digest_of(span_of(workspace)).hex, name);
    return paths_in(PLACE_STATE, within);
}

jv store_read(const char *path) {
    auto_buf struct buf text = { 0 };
    auto_jv jv fact = jv_invalid();
    struct error why = { 0 };
    if (file_read(path, LIMIT_RECORD, &text, &why) < 0)
        return why.kind == ERR_NOT_FOUND ? jv_invalid() : jv_null();
    if (json_parse(buf_span(&text), &fact, &why) < 0 || json_int(fact, "version", 0) != VERSION)
        return jv_null();
    return take_jv(&fact);
}

int store_write(const char *path, jv fact, struct error *err) {
    auto_buf struct buf text = { 0 };
    json_set(&fact, "version", jv_number(VERSION));
    emit_jv(&text, NULL, fact);
    jv_free(fact);
    buf_putc(&text, '\n');
    return file_replace_synced(path, buf_span(&text), 0600, err);
}
