#include "trust/trust.h"

#include <errno.h>

#include "base/mem.h"
#include "io/file.h"
#include "text/text.h"
#include "trust/store.h"

#define DECISION "decision.json"

static void recall(struct trust *t) {
    auto_mem char *path = store_path(t->project, DECISION);
    auto_jv jv saved = store_read(path);
    t->state = !json_is(saved, JV_KIND_OBJECT) ? TRUST_UNDECIDED
               : json_true(saved, "granted")   ? TRUST_CHANGED
                                               : TRUST_REFUSED;
    t->granted_files = json_get(saved, "files");
    /* Files that can no longer be hashed have changed; whoever needs more asks again. */
    if (t->state == TRUST_CHANGED && trust_survey(t, &(struct error){ 0 }) == 0 &&
        span_is(span_of(json_str(saved, "digest")), t->survey.digest.hex))
        t->state = TRUST_GRANTED;
}

static bool is_decided(const char *folder) {
    auto_mem char *path = store_path(folder, DECISION);
    return access(path, F_OK) == 0;
}

static char *find_project(const char *cwd, char **passed_over) {
    auto_mem char *root = folder_workspace(cwd), *folder = realpath(cwd, NULL), *nearest = NULL;
    if (!folder || strcmp(folder, root) == 0)
        return take_mem(&root);
    auto_mem char *at_root = survey_places(root);
    for (; strlen(folder) > strlen(root); *strrchr(folder, '/') = '\0') {
        auto_mem char *places = survey_places(folder);
        if (places && is_decided(folder)) {
            *passed_over = nearest ? take_mem(&nearest) : at_root ? take_mem(&root) : NULL;
            return take_mem(&folder);
        }
        if (places && !nearest)
            nearest = mem_strdup(folder);
    }
    if (nearest && !at_root)
        return take_mem(&nearest);
    *passed_over = take_mem(&nearest);
    return take_mem(&root);
}

char *trust_project(const char *cwd) {
    auto_mem char *passed_over = NULL;
    return find_project(cwd, &passed_over);
}

int trust_look(const char *cwd, struct trust *out, struct error *err) {
    auto_mem char *real = realpath(cwd, NULL);
    if (!real && errno != ENOENT) /* one that is missing may be on a replaced stage's machine */
        return fail(err, ERR_IO, "cannot find the folder '%s': %m", cwd);
    struct trust made = { 0 };
    made.project = find_project(cwd, &made.passed_over);
    if ((made.places = survey_places(made.project)))
        recall(&made);
    trust_free(out);
    *out = made;
    return 0;
}

int trust_survey(struct trust *t, struct error *err) {
    return jv_is_valid(t->survey.files) ? 0 : survey_take(t->project, &t->survey, err);
}

static void add_line(struct buf *out, const char *word, const char *name) {
    buf_printf(out, "  %-8s ", word);
    size_t start = out->len;
    plain_add(out, span_of(name));
    for (size_t i = start; i < out->len; i++)
        if (out->data[i] == '\n')
            out->data[i] = ' ';
    buf_putc(out, '\n');
}

void trust_describe(const struct trust *t, bool only_changes, struct buf *out) {
    for (struct json_walk w = json_walk(t->survey.files); json_next(&w);) {
        const char *before = json_str(t->granted_files, w.key);
        bool same = before && span_is(json_span(w.value), before);
        if (!same || !only_changes)
            add_line(out, same ? "same" : before ? "changed" : "new", w.key);
    }
    for (struct json_walk w = json_walk(t->granted_files); json_next(&w);)
        if (!json_str(t->survey.files, w.key))
            add_line(out, "removed", w.key);
}

int trust_decide(struct trust *t, bool granted, struct error *err) {
    if (granted && trust_survey(t, err) < 0)
        return -1;
    jv fact = jv_object();
    json_set(&fact, "workspace", jv_string(t->project));
    json_set(&fact, "granted", jv_bool(granted));
    if (granted) {
        json_set(&fact, "digest", jv_string(t->survey.digest.hex));
        json_set(&fact, "files", jv_copy(t->survey.files));
    }
    auto_mem char *path = store_path(t->project, DECISION);
    return store_write(path, fact, err);
}

int trust_forget(const struct trust *t, struct error *err) {
    auto_mem char *path = store_path(t->project, DECISION);
    return file_remove_synced(path, err);
}

void trust_free(struct trust *t) {
    free(t->project);
    free(t->passed_over);
    free(t->places);
    jv_free(t->granted_files);
    survey_free(&t->survey);
    *t = (struct trust){ 0 };
}
