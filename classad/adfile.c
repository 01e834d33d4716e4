/* adfile.c - tells the forms apart, and reads the long one, which streams. */
#include "classad/adfile.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "classad/forms.h"

enum {
    READ_CHUNK = 256 * 1024,
    LINE_BYTES_MAX = EXPR_BYTES_MAX + 2 * AD_NAME_BYTES_MAX,
    WHOLE_FILE_BYTES_MAX = 1 << 30, /* of the forms that are read into memory first */
};

struct long_reader {
    const struct ad_reading *reading;
    struct ad_builder *builder; /* NULL between ads */
    const struct ad *previous;
    size_t line;
    size_t first_line;
};

bool ad_form_named(const char *name, enum ad_form *form)
{
    static const char *const names[] = { "auto", "long", "new", "json", "xml" };

    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (strcasecmp(name, names[i]) == 0) {
            *form = (enum ad_form)i;
            return true;
        }
    }
    return false;
}

void advec_free(advec *ads)
{
    vec_foreach (ad, ads)
        ad_release(*ad);
    vec_free(ads);
}

int reading_fail(const struct ad_reading *reading, size_t line)
{
    return err_prefix(reading->err, "%s:%zu", reading->origin, line);
}

static int deliver(const struct ad_reading *reading, const struct ad *ad, size_t line)
{
    if (ad_count(ad) > 0 && reading->receive(reading->context, ad, reading->err) < 0)
        return reading_fail(reading, line);
    return 0;
}

int reading_deliver(const struct ad_reading *reading, struct ad_builder *builder, size_t line)
{
    const struct ad *ad = ad_finish(builder);
    int rc = deliver(reading, ad, line);

    ad_release(ad);
    return rc;
}

size_t line_of(struct line_counter *counter, const char *position)
{
    for (; counter->counted < position; counter->counted++)
        counter->line += *counter->counted == '\n';
    return counter->line;
}

static int end_ad(struct long_reader *reader)
{
    const struct ad *ad = ad_finish(reader->builder);
    int rc = deliver(reader->reading, ad, reader->first_line);

    reader->builder = NULL;
    if (ad_count(ad) > 0) {
        ad_release(reader->previous);
        reader->previous = ad_keep(ad);
    }
    ad_release(ad);
    return rc;
}

/* `text` holds whole lines. An ad that is open at its end goes on in the next call. */
static int read_long_lines(struct long_reader *reader, struct span text)
{
    while (text.len > 0) {
        int ended;

        if (reader->builder == NULL) {
            reader->builder = ad_begin_like(reader->reading->store, reader->previous);
            reader->first_line = reader->line + 1;
        }
        ended =
            ad_set_lines(reader->builder, &text, SYNTAX_OLD, &reader->line, reader->reading->err);
        if (ended < 0)
            return reading_fail(reader->reading, reader->line);
        if (ended && end_ad(reader) < 0)
            return -1;
    }
    return 0;
}

static int end_long(struct long_reader *reader, int rc)
{
    if (rc == 0 && reader->builder != NULL)
        rc = end_ad(reader);
    ad_abandon(reader->builder);
    ad_release(reader->previous);
    return rc;
}

/* A list in the new form opens with {[ and one in JSON with [{. FORM_AUTO if it is too soon to say.
 */
static enum ad_form form_of(struct span text)
{
    char first, second;

    text = span_trim(span_without_bom(text));
    if (text.len < 2)
        return FORM_AUTO;
    first = text.data[0];
    second = span_trim(span_after(text, 1)).data[0];
    if (first == '<')
        return FORM_XML;
    if (first == '[')
        return second == '{' ? FORM_JSON : FORM_NEW;
    if (first == '{')
        return second == '"' ? FORM_JSON : FORM_NEW;
    return first == '/' ? FORM_NEW : FORM_LONG; /* only the new form has such comments */
}

static int read_text(const struct ad_reading *reading, struct span text, enum ad_form form)
{
    struct long_reader reader = { .reading = reading };

    text = span_without_bom(text);
    if (span_trim(text).len == 0)
        return 0;
    switch (form == FORM_AUTO ? form_of(text) : form) {
    case FORM_NEW:
        return new_form_read(reading, text);
    case FORM_JSON:
        return json_form_read(reading, text);
    case FORM_XML:
        return xml_form_read(reading, text);
    default:
        return end_long(&reader, read_long_lines(&reader, text));
    }
}

/* Returns 1, or 0 at the end of the file, or -1. */
static int read_more(const struct ad_reading *reading, int fd, struct buf *text)
{
    char *room = buf_try_reserve(text, READ_CHUNK);
    ssize_t got;

    if (room == NULL)
        return err_set(
            reading->err,
            "%s: no memory for more than %zu bytes; only the long form is read bit by bit",
            reading->origin, text->len);
    do {
        got = read(fd, room, READ_CHUNK);
    } while (got < 0 && errno == EINTR);
    if (got < 0)
        return err_sys(reading->err, "cannot read %s", reading->origin);
    buf_commit(text, (size_t)got);
    return got > 0;
}

/* Where there are LFs, a CR may be part of a string. */
static void mend_line_ends(struct buf *text)
{
    if (memchr(text->data, '\n', text->len) == NULL)
        text_mend_line_ends(text->data, text->len);
}

static int stream_long(const struct ad_reading *reading, int fd, struct buf *text)
{
    struct long_reader reader = { .reading = reading };
    struct span unread = span_without_bom((struct span){ text->data, text->len });
    int more = 1;

    while (more > 0) {
        const char *newline;
        size_t whole;

        mend_line_ends(text);
        newline = memrchr(unread.data, '\n', unread.len);
        whole = newline != NULL ? (size_t)(newline + 1 - unread.data) : 0;
        if (read_long_lines(&reader, (struct span){ unread.data, whole }) < 0)
            return end_long(&reader, -1);
        if (unread.len - whole > LINE_BYTES_MAX) {
            err_set(reading->err, "the line is longer than the limit of %d bytes", EXPR_BYTES_MAX);
            return end_long(&reader, reading_fail(reading, reader.line + 1));
        }
        memmove(text->data, unread.data + whole, unread.len - whole);
        buf_truncate(text, unread.len - whole);
        more = read_more(reading, fd, text);
        unread = (struct span){ text->data, text->len };
    }
    return end_long(&reader, more < 0 ? -1 : read_long_lines(&reader, unread));
}

static int read_descriptor(const struct ad_reading *reading, int fd, enum ad_form form,
                           struct buf *text)
{
    struct stat status = { 0 };
    int more;

    fstat(fd, &status);
    while ((more = read_more(reading, fd, text)) > 0) {
        bool past_bom = text->len > 3;

        if (form == FORM_AUTO && past_bom)
            form = form_of((struct span){ text->data, text->len });
        if ((form == FORM_LONG && past_bom) || (form == FORM_AUTO && text->len > LINE_BYTES_MAX))
            return stream_long(reading, fd, text);
        if (text->len > WHOLE_FILE_BYTES_MAX ||
            (form != FORM_AUTO && past_bom && status.st_size > WHOLE_FILE_BYTES_MAX))
            return err_set(reading->err,
                           "%s: larger than the limit of %d bytes; only the long form may be",
                           reading->origin, WHOLE_FILE_BYTES_MAX);
    }
    mend_line_ends(text);
    return more < 0 ? -1 : read_text(reading, (struct span){ text->data, text->len }, form);
}

int ad_file_read(struct ad_store *store, const char *path, enum ad_form form, ad_receiver *receive,
                 void *context, struct allot_err *err)
{
    bool is_stdin = strcmp(path, "-") == 0;
    struct ad_reading reading = { store, is_stdin ? "standard input" : path, receive, context,
                                  err };
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC), rc;
    struct buf text = { 0 };

    if (fd < 0)
        return err_sys(err, "cannot open %s", path);
    rc = read_descriptor(&reading, fd, form, &text);
    buf_free(&text);
    if (!is_stdin)
        close(fd);
    return rc;
}

static int collect(void *ads, const struct ad *ad, struct allot_err *err)
{
    (void)err;
    vec_push((advec *)ads, ad_keep(ad));
    return 0;
}

int ad_file_load(struct ad_store *store, const char *path, enum ad_form form, advec *ads,
                 struct allot_err *err)
{
    return ad_file_read(store, path, form, collect, ads, err);
}

int ad_text_load(struct ad_store *store, struct span text, const char *origin, enum ad_form form,
                 advec *ads, struct allot_err *err)
{
    return read_text(&(struct ad_reading){ store, origin, collect, ads, err }, text, form);
}
