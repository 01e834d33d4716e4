#include "classad/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/hash.h"

enum {
    CACHE_SIZE = 64,
    COMPILE_STEPS = 50,
    STEPS_PER_ITEM = 4, /* a callout takes as long as so many of the evaluator's own steps */
    FIRST_MATCH_LIMIT = 64,
    MATCH_HEAP_KB = 16 * 1024,
};

struct regex {
    char *pattern;
    uint32_t flags;
    pcre2_code *code; /* NULL if the pattern is bad */
    pcre2_match_data *match;
    bool has_callouts; /* they make the code larger, and PCRE2 limits its size */
};

struct regex_cache {
    struct regex entries[CACHE_SIZE];
    pcre2_match_context *context;
};

struct regex_progress {
    struct evaluator *ev;
    size_t position;
};

static void regex_clear(struct regex *regex)
{
    free(regex->pattern);
    pcre2_code_free(regex->code);
    pcre2_match_data_free(regex->match);
    *regex = (struct regex){ 0 };
}

void regex_cache_destroy(struct regex_cache *cache)
{
    if (cache == NULL)
        return;
    for (size_t i = 0; i < CACHE_SIZE; i++)
        regex_clear(&cache->entries[i]);
    pcre2_match_context_free(cache->context);
    free(cache);
}

static uint32_t flags_of(const char *options)
{
    return (strchr(options, 'i') ? PCRE2_CASELESS : 0) |
           (strchr(options, 'm') ? PCRE2_MULTILINE : 0) |
           (strchr(options, 's') ? PCRE2_DOTALL : 0) | (strchr(options, 'x') ? PCRE2_EXTENDED : 0);
}

struct regex *regex_compile(struct evaluator *ev, const char *pattern, const char *options)
{
    size_t len = strlen(pattern), error_at;
    uint32_t flags = flags_of(options);
    struct regex *regex;
    int error;

    /* Charged even when the pattern is known, so that the cache cannot change a result. */
    if (!evaluator_spend(ev, COMPILE_STEPS + len))
        return NULL;
    if (ev->regexes == NULL) {
        ev->regexes = xcalloc(1, sizeof(*ev->regexes));
        ev->regexes->context = must_alloc(pcre2_match_context_create(NULL));
        pcre2_set_heap_limit(ev->regexes->context, MATCH_HEAP_KB);
    }
    regex = &ev->regexes->entries[hash_bytes(pattern, len) % CACHE_SIZE];
    if (regex->pattern == NULL || regex->flags != flags || strcmp(regex->pattern, pattern) != 0) {
        regex_clear(regex);
        regex->pattern = xstrdup(pattern);
        regex->flags = flags;
        regex->code = pcre2_compile((PCRE2_SPTR)pattern, len, flags | PCRE2_AUTO_CALLOUT, &error,
                                    &error_at, NULL);
        regex->has_callouts = regex->code != NULL;
        if (regex->code == NULL && error == PCRE2_ERROR_PATTERN_TOO_LARGE)
            regex->code = pcre2_compile((PCRE2_SPTR)pattern, len, flags, &error, &error_at, NULL);
        if (regex->code != NULL)
            regex->match = must_alloc(pcre2_match_data_create_from_pattern(regex->code, NULL));
    }
    return regex->code != NULL ? regex : NULL;
}

/* PCRE2 calls this before each item it tries. Its own limit starts anew at every position. */
static int charge_step(pcre2_callout_block *step, void *context)
{
    struct regex_progress *meter = context;
    size_t now = step->current_position;
    size_t moved = now > meter->position ? now - meter->position : meter->position - now;

    meter->position = now;
    return evaluator_spend(meter->ev, STEPS_PER_ITEM + moved / BYTES_PER_STEP)
               ? 0
               : PCRE2_ERROR_CALLOUT;
}

static int match_within(struct evaluator *ev, struct regex *regex, struct span subject,
                        size_t start, uint32_t limit)
{
    pcre2_set_match_limit(ev->regexes->context, limit);
    return pcre2_match(regex->code, (PCRE2_SPTR)subject.data, subject.len, start, 0, regex->match,
                       ev->regexes->context);
}

/* With no callouts to count, each attempt pays beforehand for the most that its limit allows. */
static int match_under_rising_limits(struct evaluator *ev, struct regex *regex, struct span subject,
                                     size_t start)
{
    size_t len = subject.len - start;
    int groups = PCRE2_ERROR_MATCHLIMIT;

    for (uint32_t limit = FIRST_MATCH_LIMIT;
         groups == PCRE2_ERROR_MATCHLIMIT &&
         evaluator_spend(ev, limit * (len + 1) * (1 + len / ((size_t)8 * BYTES_PER_STEP)));
         limit *= 2)
        groups = match_within(ev, regex, subject, start, limit);
    return groups;
}

int regex_match(struct evaluator *ev, struct regex *regex, struct span subject, size_t start)
{
    struct regex_progress meter = { ev, start };
    int groups;

    pcre2_set_callout(ev->regexes->context, charge_step, &meter);
    groups = regex->has_callouts ? match_within(ev, regex, subject, start, UINT32_MAX)
                                 : match_under_rising_limits(ev, regex, subject, start);
    return groups == PCRE2_ERROR_NOMATCH ? 0 : groups > 0 ? groups : -1;
}

struct span regex_group(const struct regex *regex, struct span subject, int group)
{
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(regex->match) + 2 * group;

    if (bounds[0] == PCRE2_UNSET || bounds[1] < bounds[0])
        return (struct span){ subject.data, 0 };
    return (struct span){ subject.data + bounds[0], bounds[1] - bounds[0] };
}
