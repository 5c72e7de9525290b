#include "output/image.h"

#include "base/limits.h"
#include "text/encode.h"
#include "json/emit.h"

/* Zero where the file ends too soon. */
struct image_size {
    size_t width, height;
};

static size_t big(struct span b, size_t at, size_t count) {
    size_t value = 0;
    for (size_t i = 0; at + count <= b.len && i < count; i++)
        value = value << 8 | (unsigned char)b.ptr[at + i];
    return value;
}

static size_t little(struct span b, size_t at, size_t count) {
    size_t value = 0;
    while (at + count <= b.len && count-- > 0)
        value = value << 8 | (unsigned char)b.ptr[at + count];
    return value;
}

static struct image_size png_size(struct span b) {
    bool ends = memmem(b.ptr, b.len, "IEND", 4);
    return ends ? (struct image_size){ big(b, 16, 4), big(b, 20, 4) } : (struct image_size){ 0 };
}

static struct image_size gif_size(struct span b) {
    return (struct image_size){ little(b, 6, 2), little(b, 8, 2) };
}

static struct image_size jpeg_size(struct span b) {
    for (size_t at = 2; big(b, at, 1) == 0xff;) {
        size_t marker = big(b, at + 1, 1);
        if ((marker & 0xf0) == 0xc0 && marker != 0xc4 && marker != 0xc8 && marker != 0xcc)
            return (struct image_size){ big(b, at + 7, 2), big(b, at + 5, 2) };
        at += marker == 0xff ? 1 : 2 + big(b, at + 2, 2);
    }
    return (struct image_size){ 0 };
}

static struct image_size webp_size(struct span b) {
    struct span chunk = span_skip(b, 12);
    size_t packed = little(b, 21, 4);
    if (b.len < little(b, 4, 4) + 8)
        return (struct image_size){ 0 };
    if (span_starts(chunk, "VP8X"))
        return (struct image_size){ little(b, 24, 3) + 1, little(b, 27, 3) + 1 };
    if (span_starts(chunk, "VP8L"))
        return (struct image_size){ (packed & 0x3fff) + 1, (packed >> 14 & 0x3fff) + 1 };
    return (struct image_size){ little(b, 26, 2) & 0x3fff, little(b, 28, 2) & 0x3fff };
}

static const struct format {
    const char *type, *magic;
    size_t at;
    struct image_size (*size)(struct span bytes);
} formats[] = {
    { "image/png", "\x89PNG\r\n\x1a\n", 0, png_size },
    { "image/jpeg", "\xff\xd8\xff", 0, jpeg_size },
    { "image/gif", "GIF87a", 0, gif_size },
    { "image/gif", "GIF89a", 0, gif_size },
    { "image/webp", "WEBPVP8", 8, webp_size },
    { 0 },
};

static const struct format *format_of(struct span start) {
    const struct format *f = formats;
    while (f->type && !span_starts(span_skip(start, f->at), f->magic))
        f++;
    return f;
}

const char *image_type(struct span start) {
    return format_of(start)->type;
}

int image_emit(struct buf *out, struct span bytes, struct error *err) {
    const struct format *f = format_of(bytes);
    if (bytes.len > LIMIT_IMAGE)
        return fail(err, ERR_TOO_BIG, "the image is past the limit of %d bytes; scale it down",
                    LIMIT_IMAGE);
    struct image_size size = f->type ? f->size(bytes) : (struct image_size){ 0 };
    if (!size.width || !size.height)
        return fail(err, ERR_INPUT, "the image is damaged or cut short");
    if (size.width > LIMIT_IMAGE_SIDE || size.height > LIMIT_IMAGE_SIDE)
        return fail(err, ERR_TOO_BIG,
                    "the image is %zux%zu, past the limit of %d pixels a side; scale it down",
                    size.width, size.height, LIMIT_IMAGE_SIDE);
    emit_object(out, NULL);
    emit_str(out, "media_type", f->type);
    emit_key(out, "data");
    buf_putc(out, '"');
    base64_encode(out, bytes);
    buf_putc(out, '"');
    emit_object_end(out);
    return 0;
}
