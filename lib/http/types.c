#include <strings.h>

#include "base/mem.h"
#include "http/http.h"

#define UTF8 "; charset=utf-8"

static const char *const types[][2] = {
    { ".html", "text/html" UTF8 },
    { ".htm", "text/html" UTF8 },
    { ".css", "text/css" UTF8 },
    { ".js", "text/javascript" UTF8 },
    { ".mjs", "text/javascript" UTF8 },
    { ".txt", "text/plain" UTF8 },
    { ".md", "text/plain" UTF8 },
    { ".csv", "text/csv" UTF8 },
    { ".json", "application/json" },
    { ".wasm", "application/wasm" },
    { ".pdf", "application/pdf" },
    { ".svg", "image/svg+xml" },
    { ".png", "image/png" },
    { ".jpg", "image/jpeg" },
    { ".jpeg", "image/jpeg" },
    { ".gif", "image/gif" },
    { ".webp", "image/webp" },
    { ".avif", "image/avif" },
    { ".ico", "image/x-icon" },
    { ".woff", "font/woff" },
    { ".woff2", "font/woff2" },
    { ".ttf", "font/ttf" },
    { ".mp3", "audio/mpeg" },
    { ".wav", "audio/wav" },
    { ".mp4", "video/mp4" },
    { ".webm", "video/webm" },
};

const char *http_type(const char *name) {
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < COUNT_OF(types); i++)
        if (!strcasecmp(ending, types[i][0]))
            return types[i][1];
    return "application/octet-stream";
}
