#include "proto/message.h"

#include <inttypes.h>
#include <string.h>

#include "proto/job_verbs.h"
#include "proto/verbs.h"

#define PROTOCOL_NAME "allot/"
#define PROTOCOL_VERSION PROTOCOL_NAME "1"
#define VERB_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

static const char *const kind_names[] = {
    [MESSAGE_REQUEST] = "request", [MESSAGE_NOTICE] = "notice",   [MESSAGE_PART] = "part",
    [MESSAGE_REPLY] = "reply",     [MESSAGE_FAILURE] = "failure",
};

enum header_word {
    WORD_VERSION,
    WORD_KIND,
    WORD_TAG,
    WORD_VERB,
    WORD_FIELDS_LEN,
    WORD_BODY_LEN,
    WORD_COUNT,
};

void body_add_ad(struct buf *body, const struct ad *ad, const struct ad_selection *selection)
{
    ad_print_exact(body, ad, selection);
    buf_putc(body, '\n');
}

static const struct ad *body_next_ad(struct ad_builder *builder, struct span *body,
                                     struct allot_err *err)
{
    size_t line = 0;

    if (ad_set_lines(builder, body, SYNTAX_NEW, &line, err) < 0) {
        err_prefix(err, "line %zu", line);
        ad_abandon(builder);
        return NULL;
    }
    return ad_finish(builder);
}

const struct ad *body_reader_next(struct body_reader *reader, struct allot_err *err)
{
    const struct ad *ad =
        body_next_ad(ad_begin_like(reader->store, reader->last), &reader->rest, err);

    ad_release(reader->last);
    reader->last = ad;
    reader->count++;
    if (ad == NULL)
        err_prefix(err, "ad %zu", reader->count);
    return ad;
}

int body_read_ads(struct ad_store *store, struct span body, ad_receiver *receive, void *context,
                  struct allot_err *err)
{
    struct body_reader reader = { store, .rest = body };
    int rc = 0;

    while (rc == 0 && reader.rest.len > 0)
        rc = body_reader_next(&reader, err) != NULL ? receive(context, reader.last, err) : -1;
    ad_release(reader.last);
    return rc;
}

static int keep_ad(void *ads, const struct ad *ad, struct allot_err *err)
{
    (void)err;
    vec_push((advec *)ads, ad_keep(ad));
    return 0;
}

int body_load_ads(struct ad_store *store, struct span body, advec *ads, struct allot_err *err)
{
    return body_read_ads(store, body, keep_ad, ads, err);
}

static bool read_kind(struct span word, enum message_kind *kind)
{
    for (size_t i = 0; i < ARRAY_SIZE(kind_names); i++) {
        if (span_equals(word, kind_names[i])) {
            *kind = (enum message_kind)i;
            return true;
        }
    }
    return false;
}

static bool read_number(struct span word, uint32_t *number)
{
    uint64_t value = 0;

    for (size_t i = 0; i < word.len; i++) {
        value = value * 10 + (uint64_t)(word.data[i] - '0');
        if (!ascii_digit(word.data[i]) || value > UINT32_MAX)
            return false;
    }
    *number = (uint32_t)value;
    return true;
}

static bool read_verb(struct span word, char verb[MESSAGE_VERB_MAX + 1])
{
    if (word.len > MESSAGE_VERB_MAX)
        return false;
    memcpy(verb, word.data, word.len);
    verb[word.len] = '\0';
    return strspn(verb, VERB_LETTERS) == word.len;
}

static int check_sizes(size_t fields_len, size_t body_len, struct allot_err *err)
{
    if (fields_len > MESSAGE_FIELDS_MAX)
        return err_set(err, "a message has %zu bytes of fields, and the limit is %d", fields_len,
                       MESSAGE_FIELDS_MAX);
    if (body_len > MESSAGE_BODY_MAX)
        return err_set(err, "a message has a body of %zu bytes, and the limit is %d", body_len,
                       MESSAGE_BODY_MAX);
    return 0;
}

static int read_header_line(struct span line, struct frame_header *header, struct allot_err *err)
{
    struct span words[WORD_COUNT + 1] = { 0 };
    size_t count = 0;
    uint32_t fields_len;
    uint32_t body_len;

    while (count < ARRAY_SIZE(words) && span_next_word(&line, " ", &words[count]))
        count++;
    if (!span_equals(words[WORD_VERSION], PROTOCOL_VERSION))
        return err_set(err, "another version of the protocol: this side speaks " PROTOCOL_VERSION);
    if (count != WORD_COUNT || !read_kind(words[WORD_KIND], &header->kind) ||
        !read_number(words[WORD_TAG], &header->tag) || !read_verb(words[WORD_VERB], header->verb) ||
        !read_number(words[WORD_FIELDS_LEN], &fields_len) ||
        !read_number(words[WORD_BODY_LEN], &body_len))
        return err_set(err, "a frame's header must be \"" PROTOCOL_VERSION
                            " KIND TAG VERB FIELD_BYTES BODY_BYTES\"");
    header->fields_len = fields_len;
    header->body_len = body_len;
    return check_sizes(fields_len, body_len, err);
}

int frame_read_header(struct span input, struct frame_header *header, struct allot_err *err)
{
    size_t searched = input.len < MESSAGE_HEADER_MAX ? input.len : MESSAGE_HEADER_MAX;
    size_t known = input.len < strlen(PROTOCOL_NAME) ? input.len : strlen(PROTOCOL_NAME);
    const char *end = memchr(input.data, '\n', searched);

    if (memcmp(input.data, PROTOCOL_NAME, known) != 0)
        return err_set(err, "this is not Allot's protocol");
    if (end == NULL && searched == MESSAGE_HEADER_MAX)
        return err_set(err, "a frame's header is longer than %d bytes", MESSAGE_HEADER_MAX);
    if (end == NULL)
        return 0;
    header->header_len = (size_t)(end - input.data) + 1;
    if (read_header_line((struct span){ input.data, header->header_len - 1 }, header, err) < 0)
        return -1;
    return 1;
}

int frame_read(struct ad_store *store, const struct frame_header *header, const char *frame,
               struct message *message, struct allot_err *err)
{
    struct span fields = { frame + header->header_len, header->fields_len };

    *message = (struct message){
        .kind = header->kind,
        .tag = header->tag,
        .verb = header->verb,
        .body = { fields.data + fields.len, header->body_len },
    };
    message->fields = body_next_ad(ad_begin(store), &fields, err);
    if (message->fields == NULL)
        return err_prefix(err, "the fields of \"%s\"", header->verb);
    return 0;
}

static bool has_ads_as_body(const struct frame_header *header)
{
    static const char *const verbs[] = { VERB_UPDATE,      VERB_MERGE,    VERB_INVALIDATE,
                                         VERB_SUBMIT_JOBS, VERB_JOB_EDIT, VERB_CLAIM_LIST,
                                         VERB_CLAIM_END };

    for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
        if (strcmp(header->verb, verbs[i]) == 0)
            return true;
    }
    return false;
}

struct preparse_input frame_large_ads(const struct frame_header *header, const char *frame)
{
    struct preparse_input input = { 0 };
    struct span fields = { frame + header->header_len, header->fields_len };

    preparse_input_add_ads(&input, fields);
    if (header->body_len > LOOP_PARSES_BYTES_MAX && has_ads_as_body(header))
        preparse_input_add_ads(&input, (struct span){ fields.data + fields.len, header->body_len });
    return input;
}

int frame_write(struct buf *out, enum message_kind kind, uint32_t tag, const char *verb,
                struct payload payload, struct allot_err *err)
{
    struct buf fields = { 0 };
    int rc;

    if (payload.fields != NULL) {
        const struct ad *ad = ad_finish(payload.fields);

        ad_print_exact(&fields, ad, NULL);
        ad_release(ad);
    }
    rc = check_sizes(fields.len, payload.body.len, err);
    if (rc == 0) {
        buf_printf(out, PROTOCOL_VERSION " %s %" PRIu32 " %s %zu %zu\n%s", kind_names[kind], tag,
                   verb, fields.len, payload.body.len, buf_text(&fields));
        if (payload.body.len > 0)
            buf_add(out, payload.body.data, payload.body.len);
    }
    buf_free(&fields);
    return rc;
}
