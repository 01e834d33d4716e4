#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/text.h"

struct pattern {
    pcre2_code *code;
    pcre2_match_context *limits;
};

struct pattern *pattern_create(const char *text, bool ignores_case, struct allot_err *err)
{
    struct pattern pattern;
    PCRE2_SIZE offset;
    int failure;

    pattern.code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                                 ignores_case ? PCRE2_CASELESS : 0, &failure, &offset, NULL);
    if (pattern.code == NULL) {
        err_set(err, "/%s/ is not a regular expression, at its column %zu", text, offset + 1);
        return NULL;
    }
    pattern.limits = must_alloc(pcre2_match_context_create(NULL));
    pcre2_set_match_limit(pattern.limits, PATTERN_STEPS_MAX);
    return xmemdup(&pattern, sizeof(pattern));
}

void pattern_destroy(struct pattern *pattern)
{
    if (pattern == NULL)
        return;
    pcre2_match_context_free(pattern->limits);
    pcre2_code_free(pattern->code);
    free(pattern);
}

bool pattern_apply(const struct pattern *pattern, const char *subject, const char *replacement,
                   struct buf *out)
{
    pcre2_match_data *match = must_alloc(pcre2_match_data_create_from_pattern(pattern->code, NULL));
    int groups = pcre2_match(pattern->code, (PCRE2_SPTR)subject, PCRE2_ZERO_TERMINATED, 0, 0, match,
                             pattern->limits);
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(match);

    for (; groups > 0 && *replacement != '\0'; replacement++) {
        size_t group;

        if (replacement[0] != '\\' || !ascii_digit(replacement[1])) {
            buf_putc(out, *replacement);
            continue;
        }
        group = (size_t)(*++replacement - '0');
        if (group < (size_t)groups && bounds[2 * group] < bounds[2 * group + 1])
            buf_add(out, subject + bounds[2 * group], bounds[2 * group + 1] - bounds[2 * group]);
    }
    pcre2_match_data_free(match);
    return groups > 0;
}
