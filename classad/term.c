#include "classad/term.h"

#include "classad/builtin.h"
#include "classad/parser.h"

static unsigned reads_of_name(const struct term *term)
{
    if (term->op == NAME_ORDINARY)
        return 0;
    return term->op == NAME_CURRENT_TIME ? READS_CLOCK : READS_UNKNOWN;
}

unsigned term_reads(const struct term *term, term_visitor *visit, void *context)
{
    unsigned reads = 0;

    switch (term->kind) {
    case TERM_MY:
    case TERM_TARGET:
        if (visit != NULL)
            visit(context, term->kind == TERM_MY ? SIDE_MY : SIDE_TARGET, term->name);
        return 0;
    case TERM_ATTRIBUTE:
    case TERM_SCOPE:
    case TERM_ABSOLUTE:
        if (visit != NULL)
            visit(context, SIDE_EITHER, term->name);
        return reads_of_name(term);
    case TERM_SELECT:
        /* A nested ad that lacks the name looks in the ad around it, which may be either. */
        if (visit != NULL) {
            visit(context, SIDE_MY, term->name);
            visit(context, SIDE_TARGET, term->name);
        }
        reads = reads_of_name(term);
        break;
    case TERM_CALL:
        reads = builtin_reads(term);
        break;
    default:
        break;
    }
    for (size_t i = 0; i < term->count; i++)
        reads |= term_reads(&term->operands[i], visit, context);
    return reads;
}

const struct ad_name *term_foreign_function(const struct term *term)
{
    const struct ad_name *name = term->kind == TERM_CALL && term->op == 0 ? term->name : NULL;

    for (size_t i = 0; name == NULL && i < term->count; i++)
        name = term_foreign_function(&term->operands[i]);
    return name;
}
