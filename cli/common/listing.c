#include "cli/common/listing.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "cli/common/ad_sort.h"
#include "pool/attr_names.h"
#include "pool/private.h"
#include "report/sheet.h"

enum {
    OPTION_LONG = 1100,
    OPTION_JSON,
    OPTION_XML,
    OPTION_ATTRIBUTES,
    OPTION_AUTOFORMAT,
    OPTION_FORMAT,
    OPTION_CONSTRAINT,
    OPTION_LIMIT,
    OPTION_SORT,
};

const struct option_spec listing_options[] = {
    { OPTION_CONSTRAINT, "constraint con", "EXPR", "Only ads for which EXPR is true.", false },
    { OPTION_LIMIT, "limit", "N", "At most N ads, counted before sorting.", false },
    { OPTION_SORT, "sort", "EXPR", "Sort by EXPR, or with \"none\" not at all.", false },
    { OPTION_LONG, "long l lo", NULL, "Whole ads; also -long:new, -long:json and -long:xml.",
      true },
    { OPTION_JSON, "json", NULL, "Whole ads, as JSON.", false },
    { OPTION_XML, "xml", NULL, "Whole ads, as XML.", false },
    { OPTION_ATTRIBUTES, "attributes", "A,B...", "Only these attributes of whole ads.", false },
    { OPTION_AUTOFORMAT, "autoformat af", "EXPR...",
      "A line of values an ad. Modifiers: -af:jlhVr,tng.", true },
    { OPTION_FORMAT, "format f", "FORMAT EXPR", "A value of each ad, as printf would print it.",
      false },
    { 0 },
};

struct listing {
    struct ad_store *store;
    struct evaluator *ev;
    bool of_jobs;

    struct buf constraint; /* of all the `conditions` */
    exprvec conditions;
    int64_t limit;

    exprvec order;
    bool order_is_usual;

    struct ad_writer writer; /* FORM_AUTO unless whole ads are wanted */
    struct map attributes;
    VEC(struct ad_key) attribute_keys;
    struct sheet *sheet;

    int64_t received;
    advec ads;
    struct buf projection;
    struct buf out;
};

static void drop_exprs_from(exprvec *exprs, size_t first)
{
    while (exprs->count > first)
        expr_release(vec_pop(exprs));
}

/* For text that is known to parse. */
static const struct expr *parse(struct listing *listing, struct span text)
{
    return expr_parse(listing->store, text, SYNTAX_OLD, NULL);
}

struct listing *listing_create(struct ad_store *store, const char *usual_order)
{
    struct listing *listing = xcalloc(1, sizeof(*listing));
    struct span names = span_of(usual_order != NULL ? usual_order : ""), name;

    listing->store = store;
    listing->ev = evaluator_create();
    listing->sheet = sheet_create(store, clock_epoch(), isatty(STDOUT_FILENO));
    listing->attributes.ignore_case = true;
    listing->order_is_usual = true;
    evaluator_set_time(listing->ev, clock_epoch());
    while (span_next_word(&names, " ", &name))
        vec_push(&listing->order, parse(listing, name));
    return listing;
}

void listing_destroy(struct listing *listing)
{
    if (listing == NULL)
        return;
    drop_exprs_from(&listing->conditions, 0);
    drop_exprs_from(&listing->order, 0);
    vec_free(&listing->conditions);
    vec_free(&listing->order);
    vec_free(&listing->attribute_keys);
    map_free(&listing->attributes, NULL);
    advec_free(&listing->ads);
    sheet_destroy(listing->sheet);
    evaluator_destroy(listing->ev);
    buf_free(&listing->constraint);
    buf_free(&listing->projection);
    buf_free(&listing->out);
    free(listing);
}

void listing_of_jobs(struct listing *listing)
{
    listing->of_jobs = true;
}

void listing_require(struct listing *listing, const char *constraint)
{
    const struct expr *condition = parse(listing, span_of(constraint));

    /* A name given by the user can be too long, or end in a backslash. No ad has such a name. */
    if (condition == NULL) {
        listing_require(listing, "false");
        return;
    }
    vec_push(&listing->conditions, condition);
    buf_printf(&listing->constraint, "%s(%s)", listing->constraint.len > 0 ? " && " : "",
               constraint);
}

void constraint_add_equals(struct buf *constraint, const char *attribute, const char *text)
{
    buf_printf(constraint, "%s == ", attribute);
    value_print(constraint, value_string(text), SYNTAX_OLD);
}

void listing_group_by(struct listing *listing, const char *expression)
{
    exprvec *order = &listing->order;

    vec_push(order, NULL);
    memmove(order->items + 1, order->items, (order->count - 1) * sizeof(*order->items));
    order->items[0] = parse(listing, span_of(expression));
}

static const char *checked_expression(const struct options *options)
{
    struct allot_err err;

    if (expr_check(span_of(options->value), SYNTAX_OLD, &err) < 0)
        options_fail(options, "\"%s\": %s", options->value, err.text);
    return options->value;
}

static void take_sort(struct listing *listing, const struct options *options)
{
    static const char *const no_order[] = { "none", "no", "false", "0" };
    struct span key = span_of(checked_expression(options));
    char *is_defined;

    if (listing->order_is_usual)
        drop_exprs_from(&listing->order, 0);
    listing->order_is_usual = false;
    for (size_t i = 0; i < ARRAY_SIZE(no_order); i++) {
        if (span_equals_folded(key, no_order[i]))
            return;
    }
    vec_push(&listing->order, parse(listing, key));
    is_defined = xasprintf("(%s) =!= undefined", options->value);
    listing_require(listing, is_defined);
    free(is_defined);
}

static enum ad_form long_form(const struct options *options)
{
    enum ad_form form = FORM_LONG;

    if (options->modifiers[0] != '\0' && !ad_form_named(options->modifiers, &form))
        options_fail(options, "-long:%s is none of long, new, json and xml", options->modifiers);
    return form == FORM_AUTO ? FORM_LONG : form;
}

static void take_attributes(struct listing *listing, const char *list)
{
    strvec names = text_split(list, LIST_SEPARATORS);

    vec_foreach (name, &names) {
        if (!map_has(&listing->attributes, *name))
            vec_push(&listing->attribute_keys, ad_key(map_entry(&listing->attributes, *name)->key));
    }
    strvec_free(&names);
}

static void add_column(struct listing *listing, const struct options *options,
                       struct sheet_column column)
{
    struct allot_err err;

    if (sheet_add_column(listing->sheet, &column, &err) < 0)
        options_fail(options, "%s", err.text);
}

static void take_format(struct listing *listing, struct options *options)
{
    const char *format = options->value;

    add_column(listing, options,
               (struct sheet_column){ .format = format, .expression = options_argument(options) });
}

static bool has_modifier(const struct options *options, char modifier)
{
    return strchr(options->modifiers, modifier) != NULL;
}

static struct sheet_style autoformat_style(const struct options *options)
{
    struct sheet_style style = { .cell_start = " ", .row_end = "\n" };

    for (const char *modifier = options->modifiers; *modifier != '\0'; modifier++) {
        if (*modifier == ',' || *modifier == 'n') {
            style.cell_end = *modifier == ',' ? "," : "\n";
        } else if (*modifier == 't') {
            style.cell_start = "\t";
        } else if (*modifier == 'g') {
            style.cell_start = NULL;
            style.row_start = "\n";
        } else if (strchr("jlhVro", *modifier) == NULL) {
            options_fail(options, "-af has no modifier '%c', only those of jlhVr,tng", *modifier);
        }
    }
    return style;
}

static void add_job_id(struct listing *listing, const struct options *options, bool with_headings)
{
    struct sheet_column cluster = { .expression = ATTR_CLUSTER_ID, .format = "%d." };
    struct sheet_column proc = { .expression = ATTR_PROC_ID,
                                 .format = "%d",
                                 .flags = SHEET_JOINED };

    if (with_headings) {
        cluster.heading = " ID";
        cluster.format = "%4d.";
        cluster.width = 5;
        cluster.flags = SHEET_GROWS;
        proc.heading = " ";
        proc.format = "%-3v";
        proc.flags |= SHEET_GROWS | SHEET_LEFT;
    }
    cluster.label = has_modifier(options, 'l') ? "ID" : NULL;
    add_column(listing, options, cluster);
    add_column(listing, options, proc);
}

static void take_autoformat(struct listing *listing, struct options *options)
{
    bool is_raw = has_modifier(options, 'r') || has_modifier(options, 'o');
    bool with_headings = has_modifier(options, 'h') || sheet_has_headings(listing->sheet);
    struct sheet_column column = {
        .format = is_raw                       ? "%r"
                  : has_modifier(options, 'V') ? "%V"
                                               : "%v",
        .flags = with_headings ? SHEET_GROWS | SHEET_LEFT : 0,
    };

    sheet_set_style(listing->sheet, autoformat_style(options));
    if (listing->of_jobs && has_modifier(options, 'j'))
        add_job_id(listing, options, with_headings);
    /* A lone dash ends the list, so that operands can follow. */
    for (const char *word = options->value; word != NULL && strcmp(word, "-") != 0;
         word = options_more(options)) {
        column.expression = word;
        if (with_headings)
            column.heading = has_modifier(options, 'h') ? word : "(expr)";
        else if (has_modifier(options, 'l'))
            column.label = word;
        add_column(listing, options, column);
    }
}

bool listing_option(struct listing *listing, int id, struct options *options)
{
    if (id == OPTION_LONG)
        listing->writer.form = long_form(options);
    else if (id == OPTION_JSON || id == OPTION_XML)
        listing->writer.form = id == OPTION_JSON ? FORM_JSON : FORM_XML;
    else if (id == OPTION_ATTRIBUTES)
        take_attributes(listing, options->value);
    else if (id == OPTION_AUTOFORMAT)
        take_autoformat(listing, options);
    else if (id == OPTION_FORMAT)
        take_format(listing, options);
    else if (id == OPTION_CONSTRAINT)
        listing_require(listing, checked_expression(options));
    else if (id == OPTION_LIMIT)
        listing->limit = options_int(options, 0, INT64_MAX);
    else if (id == OPTION_SORT)
        take_sort(listing, options);
    else
        return false;
    return true;
}

bool listing_wants_whole_ads(const struct listing *listing)
{
    return listing->writer.form != FORM_AUTO;
}

bool listing_has_format(const struct listing *listing)
{
    return listing_wants_whole_ads(listing) || sheet_columns(listing->sheet) > 0;
}

const char *listing_constraint(const struct listing *listing)
{
    return listing->constraint.data;
}

int64_t listing_limit(const struct listing *listing)
{
    return listing->limit;
}

void projection_add(void *projection, enum term_side side, const struct ad_name *name)
{
    (void)side;
    buf_printf(projection, " %s", name->spelling);
}

const char *listing_projection(struct listing *listing, const char *view_reads)
{
    struct buf *names = &listing->projection;
    unsigned reads = 0;

    if (listing_wants_whole_ads(listing) && listing->attribute_keys.count == 0)
        return NULL;
    /* An ad with none of the attributes would be empty, and get lost on the way. */
    buf_truncate(names, 0);
    buf_printf(names, "MyType %s", view_reads != NULL ? view_reads : "");
    vec_foreach (key, &listing->attribute_keys)
        buf_printf(names, " %s", key->text);
    reads |= sheet_reads(listing->sheet, projection_add, names);
    vec_foreach (key, &listing->order)
        reads |= term_reads(expr_term(*key), projection_add, names);
    return (reads & READS_UNKNOWN) != 0 ? NULL : buf_text(names);
}

static void flush(struct listing *listing)
{
    fwrite(buf_text(&listing->out), 1, listing->out.len, stdout);
    buf_truncate(&listing->out, 0);
}

/* Rows under headings wait, since the widest cell sets the layout of them all. */
static void print_ad(struct listing *listing, const struct ad *ad)
{
    struct ad_selection selection = { .only = listing->attribute_keys.items,
                                      .only_count = listing->attribute_keys.count,
                                      .hides = attr_is_private };

    if (listing_wants_whole_ads(listing)) {
        ad_writer_add(&listing->writer, &listing->out, ad, &selection);
    } else {
        sheet_add_row(listing->sheet, ad);
        if (!sheet_has_headings(listing->sheet))
            sheet_write_rows(listing->sheet, &listing->out);
    }
    flush(listing);
}

int listing_receive(void *context, const struct ad *ad, struct allot_err *err)
{
    struct listing *listing = context;

    (void)err;
    if (listing->limit > 0 && listing->received == listing->limit)
        return 0;
    listing->received++;
    if (listing->order.count == 0 && listing_has_format(listing))
        print_ad(listing, ad);
    else
        vec_push(&listing->ads, ad_keep(ad));
    return 0;
}

int listing_filter(void *context, const struct ad *ad, struct allot_err *err)
{
    struct listing *listing = context;

    vec_foreach (condition, &listing->conditions) {
        if (!value_is_true(eval_expr(listing->ev, *condition, ad, NULL)))
            return 0;
    }
    return listing_receive(listing, ad, err);
}

const advec *listing_ads(struct listing *listing)
{
    if (listing->order.count > 0)
        ads_sort(&listing->ads, &listing->order, listing->ev);
    return &listing->ads;
}

void listing_print_these(struct listing *listing, const advec *ads)
{
    vec_foreach (ad, ads)
        print_ad(listing, *ad);
    if (listing_wants_whole_ads(listing)) {
        ad_writer_end(&listing->writer, &listing->out);
    } else if (sheet_has_headings(listing->sheet)) {
        sheet_write_headings(listing->sheet, &listing->out);
        sheet_write_rows(listing->sheet, &listing->out);
    }
    flush(listing);
}

void listing_print(struct listing *listing)
{
    listing_print_these(listing, listing_ads(listing));
}
