/* The decoder of the Messages wire. */
#include "decoding.h"

#include "provider/fault.h"
#include "wire/wire.h"

static void fuzz(struct span input) {
    fuzz_decoder(&wire_anthropic, input);
}
