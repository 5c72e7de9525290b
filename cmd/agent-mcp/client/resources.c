#include "client/resources.h"

#include "client/headers.h"

const char resources_tools[] =
    "{\"name\":\"list_resources\",\"description\":\"List the server's resources: files, documents "
    "and data\",\"inputSchema\":{\"type\":\"object\"},\"annotations\":{\"readOnlyHint\":true}}\n"
    "{\"name\":\"read_resource\",\"description\":\"Read a resource by its URI\",\"inputSchema\":{"
    "\"type\":\"object\",\"properties\":{\"uri\":{\"type\":\"string\"}},\"required\":[\"uri\"]},"
    "\"annotations\":{\"readOnlyHint\":true}}\n";

static void add_cell(struct buf *out, struct span raw, char end) {
    size_t start = out->len;
    raw_text(out, raw);
    for (size_t i = start; i < out->len; i++)
        if ((unsigned char)out->data[i] < ' ')
            out->data[i] = ' ';
    buf_putc(out, end);
}

static void emit_text_block(struct buf *out, struct span raw) {
    emit_object(out, NULL);
    emit_str(out, "type", "text");
    emit_raw(out, "text", raw);
    emit_object_end(out);
}

int resources_list(struct server *s, const struct waiter *w, struct buf *result,
                   struct error *err) {
    auto_buf struct buf items = { 0 }, table = { 0 }, quoted = { 0 };
    if (server_list(s, "resources/list", "resources", w, &items, err) < 0 ||
        (server_list(s, "resources/templates/list", "resourceTemplates", w, &items, err) < 0 &&
         err->kind != ERR_PROVIDER)) /* many have none, and refuse */
        return -1;
    for (struct span rest = buf_span(&items), item; span_split(&rest, '\n', &item);) {
        add_cell(&table, raw_get(item, raw_get(item, "uri").ptr ? "uri" : "uriTemplate"), '\t');
        add_cell(&table, raw_get(item, "name"), '\t');
        add_cell(&table, raw_get(item, "description"), '\n');
    }
    emit_text(&quoted, NULL, buf_span(&table));
    buf_puts(result, "{\"content\":[");
    emit_text_block(result, buf_span(&quoted));
    buf_puts(result, "]}");
    return 0;
}

int resources_read(struct server *s, const char *uri, const struct waiter *w, struct buf *result,
                   struct error *err) {
    auto_buf struct buf params = { 0 }, headers = { 0 }, answer = { 0 };
    if (!uri)
        return fail(err, ERR_INPUT, "read_resource needs a 'uri'; list_resources gives them");
    emit_object(&params, NULL);
    emit_str(&params, "uri", uri);
    emit_object_end(&params);
    headers_add(&headers, "Mcp-Name", span_of(uri));
    if (server_get(s, (struct request){ "resources/read", buf_span(&params), buf_span(&headers) },
                   w, &answer, err) < 0)
        return -1;
    buf_puts(result, "{\"content\":[");
    for (struct raw_walk part = raw_walk(raw_get(buf_span(&answer), "contents"));
         raw_next(&part);) {
        struct span text = raw_get(part.value, "text");
        if (text.ptr && raw_is(raw_get(part.value, "uri"), uri)) {
            emit_text_block(result, text);
            continue;
        }
        emit_object(result, NULL);
        emit_str(result, "type", "resource");
        emit_raw(result, "resource", part.value);
        emit_object_end(result);
    }
    buf_puts(result, "]}");
    return 0;
}
