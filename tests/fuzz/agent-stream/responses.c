/* The decoder of the Responses wire. */
#include "decoding.h"

#include "provider/fault.h"
#include "wire/wire.h"

static void fuzz(struct span input) {
    fuzz_decoder(&wire_responses, input);
}
