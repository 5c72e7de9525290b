#include "files/formats.h"

#include "output/clip.h"
#include "output/image.h"
#include "proc/capture.h"
#include "text/text.h"

enum { TIMEOUT_MS = 60 * 1000, NOT_INSTALLED = 127, OUTPUT_BYTES = 2000 };

/* Feeds run->input to a command for sh, whose program is in that package. */
static int filter(const struct call *call, const char *command, const char *package,
                  struct capture *run, struct error *err) {
    struct proc_spec spec = { (char *[]){ "/bin/sh", "-c", (char *)command, NULL }, .cwd = "/",
                              .prepare = confine_step_down };
    run->timeout_ms = TIMEOUT_MS;
    if (capture_start(spec, run, err) < 0 || capture_wait(run, call->cancel_fd, err) < 0)
        return -1;
    if (run->status == NOT_INSTALLED)
        return fail(err, ERR_NOT_FOUND, "that needs %s, which is not installed", package);
    if (run->status)
        return fail(err, ERR_INPUT, "%.*s",
                    SPAN_ARG(utf8_head(span_trim(buf_span(&run->errors)), 300)));
    return 0;
}

int format_show_image(struct call *call, struct span bytes, struct error *err) {
    static const char scale[] =
        "for program in 'gm convert' magick convert; do command -v ${program% *} >/dev/null && "
        "exec $program '-[0]' -resize '2000x2000>' -background white -extent 0x0 -quality 85 "
        "jpeg:-;"
        " done; exit 127";
    if (image_emit(&call->images, bytes, err) == 0) {
        tool_remark(call, "%s, %zu bytes", image_type(bytes), bytes.len);
        return 0;
    }
    auto_capture struct capture run = { bytes };
    if (err->kind != ERR_TOO_BIG)
        return -1;
    struct error limit = *err;
    if (filter(call, scale, "GraphicsMagick or ImageMagick", &run, err) < 0)
        return fail_context(err, "%s", limit.message);
    if (image_emit(&call->images, buf_span(&run.out), err) < 0)
        return -1;
    tool_remark(call, "%s, %zu bytes; shown scaled to within 2000 pixels", image_type(bytes),
                bytes.len);
    return 0;
}

static int convert_pdf(struct call *call, struct span bytes, struct buf *text, struct error *err) {
    auto_capture struct capture run = { bytes };
    if (filter(call, "exec pdftotext -layout -enc UTF-8 - -", "pdftotext (poppler-utils)", &run,
               err) < 0)
        return fail_context(err, "it is a PDF");
    int number = 1;
    for (struct span rest = buf_span(&run.out), page; span_split(&rest, '\f', &page); number++)
        if (span_trim(page).len)
            buf_printf(text, "[page %d]\n%.*s", number, SPAN_ARG(page));
    return text->len ? 0
                     : fail(err, ERR_INPUT,
                            "it is a PDF with no text; make pictures of it with pdftoppm -png");
}

/* A notebook's texts are strings, or lists of lines. */
static void add_lines(struct buf *out, struct span raw) {
    raw_text(out, raw);
    for (struct raw_walk w = raw_walk(raw); raw_next(&w);)
        raw_text(out, w.value);
    buf_puts(out, out->len && !span_ends(buf_span(out), "\n") ? "\n" : "");
}

static void add_output(const struct call *call, struct buf *out, struct span output) {
    auto_buf struct buf text = { 0 }, plain = { 0 }, masked = { 0 };
    struct span data = raw_get(output, "data");
    add_lines(&text, raw_get(output, "text"));
    add_lines(&text, raw_get(data, "text/plain"));
    for (struct raw_walk w = raw_walk(raw_get(output, "traceback")); raw_next(&w);)
        add_lines(&text, w.value);
    for (struct raw_walk w = raw_walk(data); raw_next(&w);)
        if (span_starts(raw_inside(w.key), "image/"))
            buf_printf(&text, "[%.*s, not shown]\n", SPAN_ARG(raw_inside(w.key)));
    plain_add(&plain, buf_span(&text));
    auto_clip struct clip clip = { .room = OUTPUT_BYTES };
    clip_add(&clip, masks_hide(call->masks, buf_span(&plain), &masked));
    buf_puts(out, "[output]\n");
    clip_render(&clip, out);
}

/* One that is damaged is shown as it is, so that it can be mended. */
static int convert_notebook(struct call *call, struct span bytes, struct buf *text,
                            struct error *err) {
    auto_buf struct buf mended = { 0 };
    struct span json = utf8_without_bom(bytes);
    if (check_json(&json, &mended, err) < 0 || raw_kind(raw_get(json, "cells")) != RAW_ARRAY) {
        buf_add(text, bytes);
        return 0;
    }
    buf_puts(text, "[a notebook's cells; edit works on its JSON, where each line is a string]\n");
    int number = 0;
    for (struct raw_walk cell = raw_walk(raw_get(json, "cells")); raw_next(&cell);) {
        buf_printf(text, "[cell %d: %.*s]\n", ++number,
                   SPAN_ARG(raw_inside(raw_get(cell.value, "cell_type"))));
        add_lines(text, raw_get(cell.value, "source"));
        for (struct raw_walk w = raw_walk(raw_get(cell.value, "outputs")); raw_next(&w);)
            add_output(call, text, w.value);
    }
    return 0;
}

format_converter *format_converter_for(const char *name, struct span start) {
    const char *extension = strrchr(name, '.');
    if (span_starts(start, "%PDF-"))
        return convert_pdf;
    return extension && strcasecmp(extension, ".ipynb") == 0 ? convert_notebook : NULL;
}
