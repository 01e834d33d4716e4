#include "collector/query.h"

#include "pool/attr_names.h"

/* In the evaluator's steps, of some 10 ns each. A row costs a few even if it is not evaluated. */
enum {
    STEPS_BETWEEN_PAUSES = 100000,
    STEPS_PER_ROW = 10,
};

struct query {
    struct collector_cursor *cursor;
    const struct expr *constraint;
    struct evaluator *evaluator; /* NULL without a constraint */
    size_t left;                 /* until the limit */
    size_t steps;
    bool wants_absent;
};

static bool is_name_attribute(const struct term *term)
{
    return (term->kind == TERM_ATTRIBUTE || term->kind == TERM_MY) &&
           strcasecmp(term->name->spelling, ATTR_NAME) == 0;
}

/* The text in a part `Name == "text"` that must hold for the whole to, or NULL. */
static const char *required_name(const struct term *term)
{
    const char *name = NULL;

    term = term_without_parentheses(term);
    if (term->kind == TERM_BINARY && (term->op == OP_EQUAL || term->op == OP_IS) &&
        is_name_attribute(&term->operands[0]) && term->operands[1].kind == TERM_LITERAL &&
        term->operands[1].literal.type == VALUE_STRING)
        return term->operands[1].literal.string;
    for (size_t i = 0; term->kind == TERM_AND && name == NULL && i < term->count; i++)
        name = required_name(&term->operands[i]);
    return name;
}

static void note_absent(void *is_named, enum term_side side, const struct ad_name *name)
{
    (void)side;
    *(bool *)is_named |= strcasecmp(name->spelling, ATTR_ABSENT) == 0;
}

struct query *query_begin(struct collector *collector, const struct query_terms *terms)
{
    const char *name =
        terms->constraint != NULL ? required_name(expr_term(terms->constraint)) : NULL;
    struct query query = {
        .cursor = collector_cursor_create(collector, terms->type, name),
        .constraint = expr_keep(terms->constraint),
        .left = terms->limit > 0 ? terms->limit : SIZE_MAX,
    };

    if (query.constraint != NULL) {
        term_reads(expr_term(query.constraint), note_absent, &query.wants_absent);
        query.evaluator = evaluator_create();
        evaluator_set_time(query.evaluator, terms->now);
    }
    return xmemdup(&query, sizeof(query));
}

static bool meets_constraint(struct query *query, const struct stored_ad *stored)
{
    bool meets;

    if (stored->is_absent && !query->wants_absent)
        return false;
    if (query->constraint == NULL)
        return true;
    meets = value_is_true(eval_expr(query->evaluator, query->constraint, stored->ad, NULL));
    query->steps += evaluator_steps(query->evaluator);
    return meets;
}

enum query_step query_next(struct query *query, const struct stored_ad **found)
{
    while (query->left > 0) {
        if (query->steps >= STEPS_BETWEEN_PAUSES) {
            query->steps = 0;
            return QUERY_PAUSED;
        }
        query->steps += STEPS_PER_ROW;
        if (!collector_cursor_step(query->cursor, found))
            break;
        if (*found != NULL && meets_constraint(query, *found)) {
            query->left--;
            return QUERY_FOUND;
        }
    }
    return QUERY_DONE;
}

void query_will_project(struct query *query, struct projection *projection)
{
    query->steps += projection_size(projection);
    projection_prefetch(projection, collector_cursor_ahead(query->cursor, 1),
                        collector_cursor_ahead(query->cursor, 3));
}

void query_end(struct query *query)
{
    if (query == NULL)
        return;
    collector_cursor_destroy(query->cursor);
    expr_release(query->constraint);
    evaluator_destroy(query->evaluator);
    free(query);
}
