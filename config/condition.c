#include "config/condition.h"

#include "config/template.h"

enum {
    VERSION_PARTS = 3
};

bool condition_truth_word(struct span word, bool *truth)
{
    static const struct {
        const char *word;
        bool truth;
    } words[] = {
        { "true", true },   { "yes", true }, { "t", true },
        { "false", false }, { "no", false }, { "f", false },
    };

    for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
        if (span_equals_folded(word, words[i].word)) {
            *truth = words[i].truth;
            return true;
        }
    }
    return false;
}

/* Returns how many parts it read, or 0 if other text follows them. */
static size_t read_version(const char *text, long parts[VERSION_PARTS])
{
    size_t count = 0;

    while (count < VERSION_PARTS && ascii_digit(*text)) {
        char *end;

        parts[count++] = strtol(text, &end, 10);
        text = end + (*end == '.');
    }
    return *text == '\0' ? count : 0;
}

/* Only the parts that are given are compared, so `version == 25.7` holds for all of that series. */
static int test_version(const char *text, bool *truth, struct allot_err *err)
{
    struct span comparison = { text, strspn(text, "<=>!") };
    const char *version = text + comparison.len + strspn(text + comparison.len, " \tvV");
    long ours[VERSION_PARTS] = { 0 }, theirs[VERSION_PARTS] = { 0 };
    size_t count = read_version(version, theirs);
    int order = 0;

    if (comparison.len == 0 || comparison.len > 2 || count < 2)
        return err_set(err, "a version is compared as in `version >= 9.0`, not \"%s\"", text);
    read_version(HTCONDOR_LANGUAGE_VERSION, ours);
    for (size_t i = 0; i < count && order == 0; i++)
        order = COMPARE(ours[i], theirs[i]);
    *truth = memchr(comparison.data, "<=>"[order + 1], comparison.len) != NULL;
    *truth ^= text[0] == '!';
    return 0;
}

/* Text that is no name is defined, so that `defined $(A)` asks whether A expands to anything. */
static bool is_defined(struct macro_scope *scope, const char *text)
{
    const char *raw = scope->lookup(scope->context, text);
    double number;
    bool truth;

    if (raw != NULL)
        return *raw != '\0';
    if (scope->ad != NULL && text_starts_folded(text, "MY."))
        return ad_has(scope->ad, text + strlen("MY."));
    if (text_starts_folded(text, "use "))
        return template_exists(span_trim(span_of(text + strlen("use "))));
    return *text != '\0' && (!macro_name_is_valid(span_of(text)) || text_to_real(text, &number) ||
                             condition_truth_word(span_of(text), &truth));
}

/* What follows the keyword, or NULL if `text` does not start with it. */
static const char *after_keyword(const char *text, const char *keyword)
{
    size_t len = strlen(keyword);

    if (!text_starts_folded(text, keyword) || macro_name_is_valid((struct span){ text + len, 1 }))
        return NULL;
    return text + len + strspn(text + len, " \t");
}

static int test_expanded(struct macro_scope *scope, const char *text, bool *truth,
                         struct allot_err *err)
{
    const char *version = after_keyword(text, "version");
    const char *defined = after_keyword(text, "defined");
    double number = 0;

    if (version != NULL)
        return test_version(version, truth, err);
    if (defined != NULL) {
        *truth = is_defined(scope, defined);
        return 0;
    }
    if (*text == '\0' || text_to_real(text, &number)) {
        *truth = number != 0;
        return 0;
    }
    if (condition_truth_word(span_of(text), truth))
        return 0;
    scope->work += WORK_PER_EVALUATION;
    if (value_to_bool(macro_evaluate(text, scope->ad, NULL), truth))
        return 0;
    return err_set(err,
                   "\"%s\" is neither true nor false; a macro is tested as $(NAME) or "
                   "`defined NAME`",
                   text);
}

int condition_test(struct macro_scope *scope, struct span condition, bool *truth,
                   struct allot_err *err)
{
    struct buf expanded = { 0 };
    int rc = macro_expand(scope, condition, &expanded, err);
    char *whole = span_dup(span_trim(span_of(buf_text(&expanded))));
    const char *rest = whole + (*whole == '!');
    /* In `!a && b` the negation is the expression's own. */
    bool negated = rest != whole && strpbrk(rest, "&|?") == NULL;

    if (rc == 0 && condition.len == 0)
        rc = err_set(err, "the condition is missing");
    if (rc == 0)
        rc = test_expanded(scope, negated ? rest + strspn(rest, " \t") : whole, truth, err);
    if (rc == 0)
        *truth ^= negated;
    free(whole);
    buf_free(&expanded);
    return rc;
}
