/* CBMC chooses the size, up to the 64 bytes that KLEE gets. The script reads `input` and `input_size` from its trace. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
uint8_t nondet_byte(void);
size_t nondet_size(void);

int main(void) {
    uint8_t input[64];
    for (size_t i = 0; i < sizeof input; i++) input[i] = nondet_byte();
    size_t input_size = nondet_size();
    __CPROVER_assume(input_size <= sizeof input);
    uint8_t *data = malloc(input_size);
    memcpy(data, input, input_size);
    return LLVMFuzzerTestOneInput(data, input_size);
}
