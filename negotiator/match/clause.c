#include "negotiator/match/clause.h"

#include "classad/print.h"
#include "pool/attr_names.h"

/* Past these a reference stays one clause, which ends loops and runaway doubling. */
enum {
    REFERENCE_DEPTH_MAX = 8,
    REFERENCES_MAX = 64,
    CLAUSES_MAX = 256, /* and past this a conjunction does, since each slot costs a look at each */
};

struct splitter {
    clausevec *clauses;
    const struct ad *ad;
    struct name_set *followed;
    size_t references;
};

static void split(struct splitter *splitter, const struct term *term, struct clause *origin,
                  size_t depth);

/* False unless the ad has an expression of that name. */
static bool follow(struct splitter *splitter, struct ad_key name, size_t depth)
{
    struct clause origin;
    struct ad_attr attr;

    if (splitter->ad == NULL || depth == REFERENCE_DEPTH_MAX ||
        splitter->references == REFERENCES_MAX || !ad_find(splitter->ad, name, &attr) ||
        attr.is_constant)
        return false;
    splitter->references++;
    if (splitter->followed != NULL)
        name_set_add(splitter->followed, name);
    origin =
        (struct clause){ .attribute = name, .fingerprint = ad_fingerprint(splitter->ad, name) };
    split(splitter, expr_term(attr.expr), &origin, depth + 1);
    return true;
}

static void split(struct splitter *splitter, const struct term *term, struct clause *origin,
                  size_t depth)
{
    term = term_without_parentheses(term);
    if (term->kind == TERM_AND && splitter->clauses->count + term->count <= CLAUSES_MAX) {
        for (size_t i = 0; i < term->count; i++)
            split(splitter, &term->operands[i], origin, depth);
        return;
    }
    origin->term = term;
    origin->ordinal++;
    if ((term->kind != TERM_ATTRIBUTE && term->kind != TERM_MY) ||
        !follow(splitter, term->name->key, depth))
        vec_push(splitter->clauses, *origin);
}

void clauses_of_attribute(clausevec *clauses, const struct ad *ad, struct ad_key attribute,
                          struct name_set *followed)
{
    struct ad_attr attr;

    clauses->count = 0;
    if (!follow(&(struct splitter){ clauses, ad, followed, 0 }, attribute, 0) &&
        !(ad_find(ad, attribute, &attr) && value_is_true(attr.constant)))
        vec_push(clauses, (struct clause){ .attribute = attribute });
}

/* Ads spell it Start, but people know the knob. */
static const char *spelling_of(struct ad_key attribute)
{
    return ad_key_equals(attribute, ad_key(ATTR_START)) ? "START" : attribute.text;
}

const char *clause_print(struct buf *out, const struct clause *clause, const struct ad *ad)
{
    const struct term *term = clause->term;
    bool is_name = term != NULL && (term->kind == TERM_ATTRIBUTE || term->kind == TERM_MY);
    struct ad_key key = is_name ? term->name->key : clause->attribute;
    struct ad_attr attr;

    if ((is_name || term == NULL) && ad_find(ad, key, &attr)) {
        ad_attr_print(out, &attr, SYNTAX_OLD);
        return spelling_of(key);
    }
    if (term != NULL)
        term_print(out, term, SYNTAX_OLD);
    else
        buf_puts(out, "undefined");
    return spelling_of(clause->attribute);
}

void clauses_of_term(clausevec *clauses, const struct term *term)
{
    clauses->count = 0;
    split(&(struct splitter){ .clauses = clauses }, term, &(struct clause){ 0 }, 0);
}
