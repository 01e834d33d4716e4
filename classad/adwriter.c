/* adwriter.c - lists of ads in each form, with attributes in alphabetical order. */
#include "classad/forms.h"

typedef void form_writer(struct buf *out, const struct named_term *attrs, size_t count);

/* The long form has no way to say a line break, or a quote after a backslash at the very end. */
static void print_on_one_line(struct buf *out, const struct term *term)
{
    size_t start = out->len;

    term_print(out, term, SYNTAX_OLD);
    if (strpbrk(out->data + start, "\r\n") == NULL &&
        (term->kind == TERM_LITERAL || strstr(out->data + start, "\\\"") == NULL ||
         expr_check(span_of(out->data + start), SYNTAX_OLD, NULL) == 0))
        return;
    buf_truncate(out, start);
    term_print(out, term, SYNTAX_NEW);
}

static void long_form_write(struct buf *out, const struct named_term *attrs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (attrs[i].name->is_plain)
            buf_add(out, attrs[i].name->spelling, attrs[i].name->key.len);
        else
            ad_name_print(out, attrs[i].name->spelling);
        buf_puts(out, " = ");
        print_on_one_line(out, &attrs[i].term);
        buf_putc(out, '\n');
    }
}

static void new_form_write(struct buf *out, const struct named_term *attrs, size_t count)
{
    buf_puts(out, "[ ");
    for (size_t i = 0; i < count; i++) {
        buf_puts(out, i > 0 ? "; " : "");
        ad_name_print(out, attrs[i].name->spelling);
        buf_puts(out, " = ");
        term_print(out, &attrs[i].term, SYNTAX_NEW);
    }
    buf_puts(out, " ]\n");
}

static const struct {
    form_writer *write;
    const char *opening, *between, *after_each, *closing;
} forms[] = {
    [FORM_AUTO] = { long_form_write, "", "", "\n", "" },
    [FORM_LONG] = { long_form_write, "", "", "\n", "" },
    [FORM_NEW] = { new_form_write, "{\n", ",\n", "", "}\n" },
    [FORM_JSON] = { json_form_write, "[\n", ",\n", "", "]\n" },
    [FORM_XML] = { xml_form_write,
                   "<?xml version=\"1.0\"?>\n<!DOCTYPE classads SYSTEM \"classads.dtd\">\n"
                   "<classads>\n",
                   "", "\n", "</classads>\n" },
};

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(((const struct named_term *)a)->name->spelling,
                      ((const struct named_term *)b)->name->spelling);
}

void ad_writer_add(struct ad_writer *writer, struct buf *out, const struct ad *ad,
                   const struct ad_selection *selection)
{
    VEC(struct named_term) attrs = { 0 };
    struct ad_cursor cursor = { .ad = ad };
    struct ad_attr attr;

    while (ad_next_selected(&cursor, selection, &attr)) {
        struct term constant = { .kind = TERM_LITERAL, .literal = attr.constant };

        vec_push(&attrs,
                 (struct named_term){ attr.name, attr.expr ? *expr_term(attr.expr) : constant });
    }
    vec_sort(&attrs, compare_names);
    buf_puts(out,
             writer->written++ == 0 ? forms[writer->form].opening : forms[writer->form].between);
    forms[writer->form].write(out, attrs.items, attrs.count);
    buf_puts(out, forms[writer->form].after_each);
    vec_free(&attrs);
}

void ad_writer_end(struct ad_writer *writer, struct buf *out)
{
    if (writer->written == 0 && writer->form != FORM_XML)
        return;
    if (writer->written == 0)
        buf_puts(out, forms[writer->form].opening);
    buf_puts(out, forms[writer->form].closing);
}
