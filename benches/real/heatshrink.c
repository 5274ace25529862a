#include "heatshrink_decoder.h"
#include "heatshrink_encoder.h"

void abort(void);

/* Compresses, and checks that decompressing gives the input back. */
void target(unsigned char *data, size_t size) {
    uint8_t packed[256], unpacked[256];
    size_t taken, packed_size, unpacked_size;
    heatshrink_encoder *encoder = heatshrink_encoder_alloc(7, 3);
    heatshrink_decoder *decoder = heatshrink_decoder_alloc(256, 7, 3);
    heatshrink_encoder_sink(encoder, data, size, &taken);
    heatshrink_encoder_finish(encoder);
    heatshrink_encoder_poll(encoder, packed, sizeof packed, &packed_size);
    heatshrink_decoder_sink(decoder, packed, packed_size, &taken);
    heatshrink_decoder_poll(decoder, unpacked, sizeof unpacked, &unpacked_size);
    for (size_t at = 0; at < size; at++)
        if (at >= unpacked_size || unpacked[at] != data[at])
            abort();
    heatshrink_encoder_free(encoder);
    heatshrink_decoder_free(decoder);
}
