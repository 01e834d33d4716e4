#include "collector/query.h"

#include "collector/entries.h"
#include "pool/attr_names.h"

/* In the evaluator's steps, of some 10 ns each. A row costs a few even if it is not evaluated. */
enum {
    STEPS_BETWEEN_PAUSES = 100000,
    STEPS_PER_ROW = 10,
};

struct query {
    struct collector *collector;
    struct query_terms terms; /* owns the type and the constraint */
    const entry_rows *rows;   /* NULL at the end */
    size_t row;
    bool is_by_name;
    VEC(uint32_t) named_rows; /* then only these can match, and are yet to be looked at */
    size_t found;
    size_t steps;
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

struct query *query_begin(struct collector *collector, const struct query_terms *terms)
{
    struct query *query = xcalloc(1, sizeof(*query));
    const char *type = terms->type;
    const char *name = NULL;

    query->collector = collector;
    query->terms = *terms;
    query->terms.type = type != NULL ? xstrdup(type) : NULL;
    query->rows =
        type == NULL || type_is_slot(type) ? &collector->slot_rows : &collector->other_rows;
    if (expr_keep(terms->constraint) != NULL && type != NULL)
        name = required_name(expr_term(terms->constraint));
    query->is_by_name = name != NULL;
    for (const struct entry *entry = name != NULL ? entries_named(collector, type, name) : NULL;
         entry != NULL; entry = LIST_NEXT(entry, namesake))
        vec_push(&query->named_rows, entry->row);
    return query;
}

static bool meets_constraint(struct query *query, const struct stored_ad *stored)
{
    struct evaluator *evaluator = query->collector->evaluator;
    bool meets;

    if (query->terms.constraint == NULL)
        return true;
    evaluator_set_time(evaluator, query->terms.now);
    meets = value_is_true(eval_expr(evaluator, query->terms.constraint, stored->ad, NULL));
    query->steps += evaluator_steps(evaluator);
    return meets;
}

/* Moves on by one row, and returns its ad if that is of the type. */
static const struct stored_ad *next_candidate(struct query *query)
{
    const char *type = query->terms.type;
    const struct entry *entry;

    if (query->is_by_name)
        query->row = query->named_rows.count > 0 ? vec_pop(&query->named_rows) : SIZE_MAX;
    if (query->row >= query->rows->count) {
        bool goes_on = type == NULL && query->rows == &query->collector->slot_rows;

        query->rows = goes_on ? &query->collector->other_rows : NULL;
        query->row = 0;
        return NULL;
    }
    entry = query->rows->items[query->row++];
    if (entry == NULL || (type != NULL && strcasecmp(entry->type, type) != 0))
        return NULL;
    return &entry->stored;
}

enum query_step query_next(struct query *query, const struct stored_ad **found)
{
    while (query->rows != NULL && (query->terms.limit == 0 || query->found < query->terms.limit)) {
        if (query->steps >= STEPS_BETWEEN_PAUSES) {
            query->steps = 0;
            return QUERY_PAUSED;
        }
        query->steps += STEPS_PER_ROW;
        *found = next_candidate(query);
        if (*found != NULL && meets_constraint(query, *found)) {
            query->found++;
            return QUERY_FOUND;
        }
    }
    return QUERY_DONE;
}

void query_end(struct query *query)
{
    if (query == NULL)
        return;
    expr_release(query->terms.constraint);
    vec_free(&query->named_rows);
    free((char *)query->terms.type);
    free(query);
}
