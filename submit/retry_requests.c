/*
 * retry_requests.c - retry_request_memory and retry_request_disk, with _increase and _max. All
 * become one list, such as RetryRequestMemory, whose first item above the request is the next
 * request.
 */
#include <string.h>

#include "submit/draft.h"
#include "submit/sizes.h"

/* Rising sizes, of which the last may be an expression. Returns them as a list's items. */
static const char *read_items(struct draft *draft, struct given given, int unit)
{
    const char *items = "", *rest = given.text;
    double size, previous = 0;

    for (const char *end; (end = size_read(rest += strspn(rest, " \t"), unit, &size)) != NULL &&
                          (*end == ',' || *end == '\0');) {
        if (size <= previous || size * unit >= (double)INT64_MAX)
            draft_fail(draft, given, "expected sizes that rise, such as 2GB, 4GB");
        items = draft_printf(draft, "%s%.0f%s", items, size, *end == ',' ? ", " : "");
        if (*end == '\0' || draft->has_failed)
            return items;
        previous = size;
        rest = end + 1;
    }
    if (expr_check(span_of(rest), SYNTAX_OLD, NULL) < 0)
        draft_fail(draft, given, "expected a size in K, M, G or T, or an expression, not \"%s\"",
                   rest);
    return draft_printf(draft, "%s%s", items, rest);
}

static bool is_size(const char *text, int unit, double *size)
{
    const char *end = text != NULL ? size_read(text, unit, size) : NULL;

    return end != NULL && *end == '\0';
}

/* An increase is a size to add, or an expression for the whole new request. */
static const char *read_increase(struct draft *draft, struct given increase, struct given max,
                                 const char *request, const char *attribute, int unit)
{
    const char *next = read_items(draft, increase, unit);
    double step, first;
    bool is_step = is_size(increase.text, unit, &step);

    if (max.text != NULL)
        return draft_printf(draft, "min({ %s%s%s, %s })", is_step ? attribute : "",
                            is_step ? " + " : "", next, read_items(draft, max, unit));
    /* As in HTCondor, there is then one retry. */
    if (is_step && is_size(request, unit, &first))
        return draft_printf(draft, "%.0f", first + step);
    draft_fail(draft, increase, "it needs a _max, unless it and the request are plain sizes");
    return next;
}

void draft_retry_request(struct draft *draft, const char *command, const char *attribute,
                         struct given later, int unit)
{
    struct given list = draft_get(draft, draft_printf(draft, "retry_%s", command), NULL);
    struct given max = draft_get(draft, draft_printf(draft, "retry_%s_max", command), NULL);
    struct given increase =
        draft_get(draft, draft_printf(draft, "retry_%s_increase", command), NULL);
    const struct given ways[] = { later, list, increase.text != NULL ? increase : max };
    struct given chosen = { 0 };

    for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
        if (ways[i].text != NULL && chosen.text != NULL)
            draft_warn(draft, ways[i],
                       draft_printf(draft, "is ignored, since %s has the sizes", chosen.name));
        else if (ways[i].text != NULL)
            chosen = ways[i];
    }
    if (chosen.text == NULL)
        return;
    chosen.text =
        draft_printf(draft, "{ %s }",
                     chosen.text == increase.text
                         ? read_increase(draft, increase, max,
                                         draft_get(draft, command, attribute).text, attribute, unit)
                         : read_items(draft, chosen, unit));
    draft_set(draft, draft_printf(draft, "Retry%s", attribute), chosen);
}
