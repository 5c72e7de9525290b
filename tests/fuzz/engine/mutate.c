/* Gives reshape() every other turn of libFuzzer's. */
#include "engine/engine.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned chance);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned chance) {
    if (chance % 2)
        return LLVMFuzzerMutate(data, size, most);
    auto_buf struct buf text = { 0 };
    buf_add(&text, (struct span){ (const char *)data, size });
    reshape(&text, chance);
    struct span kept = span_head(buf_span(&text), most);
    memcpy(data, kept.ptr, kept.len);
    return kept.len;
}
