/*
 * form_xml.c - ads as XML: <c> is an ad, <a n="Name"> an attribute, and inside it one of <i>, <r>,
 * <s>, <b v="t"/>, <un/>, <er/>, <at>, <rt>, <l>, <c> or <e>. Strings have new syntax's escapes.
 */
#include <expat.h>
#include <math.h>

#include "classad/forms.h"
#include "classad/times.h"

enum {
    INDENT = 4
};

/* What an element becomes in new syntax, around its content. */
struct element {
    const char *tag;
    const char *before;
    const char *after;
};

static const struct element elements[] = {
    { "a", "", ";" },
    { "s", "\"", "\"" },
    { "i", "", "" },
    { "r", "", "" },
    { "b", "", "" },
    { "e", "", "" },
    { "un", "undefined", "" },
    { "er", "error", "" },
    { "l", "{", "}" },
    { "c", "[", "]" },
    { "at", "absTime(\"", "\")" },
    { "rt", "relTime(\"", "\")" },
};

struct open_element {
    const struct element *element;
    size_t start; /* of its content in `text` */
};

struct xml_reader {
    const struct ad_reading *reading;
    XML_Parser parser;
    struct ad_builder *builder; /* NULL between ads */
    size_t ad_line;
    char *name;      /* of the ad's attribute that is being read */
    struct buf text; /* its expression so far */
    VEC(struct open_element) open;
    bool failed;
};

static void stop(struct xml_reader *reader)
{
    reader->failed = true;
    XML_StopParser(reader->parser, XML_FALSE);
}

static void fail(struct xml_reader *reader)
{
    reading_fail(reader->reading, XML_GetCurrentLineNumber(reader->parser));
    stop(reader);
}

static const char *xml_attribute(const char **attributes, const char *name)
{
    for (; attributes[0] != NULL; attributes += 2) {
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    }
    return "";
}

static bool is_inside(const struct xml_reader *reader, const char *tag)
{
    return reader->open.count > 0 && strcmp(vec_last(&reader->open).element->tag, tag) == 0;
}

static const struct element *element_tagged(const char *tag)
{
    for (size_t i = 0; i < ARRAY_SIZE(elements); i++) {
        if (strcmp(elements[i].tag, tag) == 0)
            return &elements[i];
    }
    return NULL;
}

static void begin_content(struct xml_reader *reader, const struct element *element,
                          const char **attributes)
{
    if (is_inside(reader, "l") && reader->text.len > vec_last(&reader->open).start)
        buf_putc(&reader->text, ',');
    if (reader->open.count == 0) {
        free(reader->name);
        reader->name = xstrdup(xml_attribute(attributes, "n"));
        buf_truncate(&reader->text, 0);
    } else if (strcmp(element->tag, "a") == 0) {
        ad_name_print(&reader->text, xml_attribute(attributes, "n"));
        buf_putc(&reader->text, '=');
    } else if (strcmp(element->tag, "b") == 0) {
        buf_puts(&reader->text, xml_attribute(attributes, "v")[0] == 't' ? "true" : "false");
    }
    buf_puts(&reader->text, element->before);
    vec_push(&reader->open, (struct open_element){ element, reader->text.len });
}

static void on_start(void *context, const char *tag, const char **attributes)
{
    struct xml_reader *reader = context;
    const struct element *element = element_tagged(tag);
    bool wants_attribute = reader->open.count == 0 || is_inside(reader, "c");

    if (reader->failed || (reader->builder == NULL && strcmp(tag, "classads") == 0))
        return;
    if (reader->builder == NULL && strcmp(tag, "c") == 0) {
        reader->builder = ad_begin(reader->reading->store);
        reader->ad_line = XML_GetCurrentLineNumber(reader->parser);
    } else if (reader->open.count > 2 * EXPR_DEPTH_MAX) {
        err_set(reader->reading->err, "nested deeper than the limit of %d", EXPR_DEPTH_MAX);
        fail(reader);
    } else if (reader->builder == NULL || element == NULL ||
               wants_attribute != (strcmp(tag, "a") == 0)) {
        err_set(reader->reading->err, "<%s> does not belong here", tag);
        fail(reader);
    } else {
        begin_content(reader, element, attributes);
    }
}

static void on_text(void *context, const char *text, int len)
{
    struct xml_reader *reader = context;

    if (reader->open.count > 0 && !is_inside(reader, "a") && !is_inside(reader, "l"))
        buf_add(&reader->text, text, (size_t)len);
}

/* Writers differ on whether a quote in <s> has a backslash, so give one to each that lacks it. */
static void escape_quotes(struct buf *text, size_t start)
{
    char *raw = xstrdup(text->data + start);

    buf_truncate(text, start);
    for (const char *c = raw; *c != '\0'; c++) {
        if (*c == '"' || *c == '\\')
            buf_putc(text, '\\');
        c += c[0] == '\\' && c[1] != '\0';
        buf_putc(text, *c);
    }
    free(raw);
}

/* <r> may hold 3, INF or NaN, none of which is a real in an expression. */
static void respell_real(struct buf *text, size_t start)
{
    const char *written = buf_text(text) + start;
    char *end;
    double real = strtod(written, &end);

    if (end != written && span_trim(span_of(end)).len == 0) {
        buf_truncate(text, start);
        value_print_exact(text, value_real(real));
    }
}

static void on_end(void *context, const char *tag)
{
    struct xml_reader *reader = context;
    struct open_element closed;

    if (reader->failed || reader->builder == NULL)
        return;
    if (reader->open.count == 0) {
        if (reading_deliver(reader->reading, reader->builder, reader->ad_line) < 0)
            stop(reader);
        reader->builder = NULL;
        return;
    }
    closed = vec_pop(&reader->open);
    if (strcmp(tag, "s") == 0)
        escape_quotes(&reader->text, closed.start);
    if (strcmp(tag, "r") == 0)
        respell_real(&reader->text, closed.start);
    if (reader->open.count > 0)
        buf_puts(&reader->text, closed.element->after);
    else if (ad_set_text(reader->builder, reader->name, span_of(buf_text(&reader->text)),
                         SYNTAX_NEW, reader->reading->err) < 0)
        fail(reader);
}

int xml_form_read(const struct ad_reading *reading, struct span text)
{
    struct xml_reader reader = { .reading = reading, .parser = must_alloc(XML_ParserCreate(NULL)) };
    struct line_counter skipped = { text.data, 1 };

    text = span_trim(text); /* nothing may come before <?xml */
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    if (XML_Parse(reader.parser, text.data, (int)text.len, XML_TRUE) != XML_STATUS_OK &&
        !reader.failed) {
        err_set(reading->err, "bad XML: %s", XML_ErrorString(XML_GetErrorCode(reader.parser)));
        reading_fail(reading,
                     XML_GetCurrentLineNumber(reader.parser) + line_of(&skipped, text.data) - 1);
        reader.failed = true;
    }
    ad_abandon(reader.builder);
    free(reader.name);
    buf_free(&reader.text);
    vec_free(&reader.open);
    XML_ParserFree(reader.parser);
    return reader.failed ? -1 : 0;
}

static void write_escaped(struct buf *out, struct span text, bool in_quotes)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];

        if (c == '&' || c == '<' || c == '>' || (c == '"' && in_quotes))
            buf_puts(out, c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&quot;");
        else
            buf_putc(out, c);
    }
}

static const char *tag_for(const struct term *term)
{
    static const char *const tags[] = {
        [VALUE_INT] = "i",      [VALUE_REAL] = "r",     [VALUE_STRING] = "s",
        [VALUE_ABSTIME] = "at", [VALUE_RELTIME] = "rt",
    };

    if (term->kind != TERM_LITERAL ||
        (term->literal.type == VALUE_REAL && !isfinite(term->literal.real)))
        return "e";
    return tags[term->literal.type];
}

/* Drops a printed string's outer quotes, and the backslash before each inner one. */
static void unquote(struct buf *text)
{
    size_t kept = 0;

    for (size_t i = 1; i + 1 < text->len; i++) {
        if (text->data[i] == '\\' && text->data[++i] != '"')
            text->data[kept++] = '\\';
        text->data[kept++] = text->data[i];
    }
    buf_truncate(text, kept);
}

static void write_leaf(struct buf *out, const struct term *term)
{
    const char *tag = tag_for(term);
    struct buf text = { 0 };

    if (tag == NULL) {
        if (term->literal.type == VALUE_BOOL)
            buf_printf(out, "<b v=\"%c\"/>", term->literal.integer ? 't' : 'f');
        else
            buf_puts(out, term->literal.type == VALUE_UNDEFINED ? "<un/>" : "<er/>");
        return;
    }
    if (tag[1] == 't')
        time_print(&text, term->literal);
    else
        term_print(&text, term, SYNTAX_NEW);
    if (tag[0] == 's')
        unquote(&text);
    buf_printf(out, "<%s>", tag);
    write_escaped(out, (struct span){ text.data, text.len }, false);
    buf_printf(out, "</%s>", tag);
    buf_free(&text);
}

static void write_term(struct buf *out, const struct term *term, int indent);

static void write_attribute(struct buf *out, const struct ad_name *name, const struct term *term,
                            int indent)
{
    buf_printf(out, "%*s<a n=\"", indent, "");
    write_escaped(out, span_of(name->spelling), true);
    buf_puts(out, "\">");
    write_term(out, term, indent);
    buf_puts(out, "</a>\n");
}

static void write_term(struct buf *out, const struct term *term, int indent)
{
    if (term->kind == TERM_LIST) {
        buf_puts(out, "<l>");
        for (size_t i = 0; i < term->count; i++)
            write_term(out, &term->operands[i], indent);
        buf_puts(out, "</l>");
    } else if (term->kind == TERM_RECORD) {
        buf_puts(out, "<c>\n");
        for (size_t i = 0; i < term->count; i++)
            write_attribute(out, term->operands[i].name, term->operands[i].operands,
                            indent + INDENT);
        buf_printf(out, "%*s</c>", indent, "");
    } else {
        write_leaf(out, term);
    }
}

void xml_form_write(struct buf *out, const struct named_term *attrs, size_t count)
{
    buf_puts(out, "<c>\n");
    for (size_t i = 0; i < count; i++)
        write_attribute(out, attrs[i].name, &attrs[i].term, INDENT);
    buf_puts(out, "</c>\n");
}
