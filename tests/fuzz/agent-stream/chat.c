/* The decoder of the Chat wire. */
#include "decoding.h"

#include "provider/fault.h"
#include "wire/wire.h"

static void fuzz(struct span input) {
    fuzz_decoder(&wire_chat, input);
}
