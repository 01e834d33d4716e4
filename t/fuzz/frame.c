/* Reads a stream of frames as a link does, and checks that each one survives being written. */
#include <stdint.h>
#include <stdlib.h>

#include "proto/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(struct ad_store *store, const struct message *message)
{
    struct payload payload = { ad_begin_copy(message->fields), message->body };
    struct frame_header header;
    struct message again;
    struct buf frame = { 0 };

    if (frame_write(&frame, message->kind, message->tag, message->verb, payload, NULL) == 0) {
        if (frame_read_header(body_of(&frame), &header, NULL) != 1 ||
            frame_len(&header) != frame.len ||
            frame_read(store, &header, frame.data, &again, NULL) < 0 ||
            ad_count(again.fields) != ad_count(message->fields))
            abort();
        ad_release(again.fields);
    }
    buf_free(&frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ad_store *store = ad_store_create();
    struct span input = { (const char *)data, size };
    struct frame_header header;
    struct message message;
    struct allot_err err;

    while (input.len > 0 && frame_read_header(input, &header, &err) > 0 &&
           frame_len(&header) <= input.len &&
           frame_read(store, &header, input.data, &message, &err) == 0) {
        advec ads = { 0 };

        body_load_ads(store, message.body, &ads, &err);
        advec_free(&ads);
        check_round_trip(store, &message);
        ad_release(message.fields);
        input = span_after(input, frame_len(&header));
    }
    ad_store_destroy(store);
    return 0;
}
