#include "negotiator/shares/concurrency_limits.h"

#include <strings.h>

#include "classad/eval.h"
#include "negotiator/shares/weight.h"

static const char name_suffix[] = "_LIMIT";
static const char set_prefix[] = "CONCURRENCY_LIMIT_DEFAULT_";

/* Keeps every count finite, whatever a job or slot claims. */
#define LIMIT_WEIGHT_MAX 1e12

static bool evaluate_cap(const char *text, struct ad_store *store, double *cap)
{
    const struct expr *expr = expr_parse(store, span_of(text), SYNTAX_OLD, NULL);

    if (expr == NULL)
        return false;

    struct evaluator *ev = evaluator_create();
    bool is_number = value_to_real(eval_expr(ev, expr, NULL, NULL), cap) && !isnan(*cap);

    evaluator_destroy(ev);
    expr_release(expr);
    return is_number;
}

static void put_cap(struct map *caps, const char *name, double cap)
{
    free(map_put(caps, name, xmemdup(&cap, sizeof(cap))));
}

static void load_named_cap(struct limit_caps *caps, const char *knob, const struct config *config,
                           struct ad_store *store, strvec *warnings)
{
    size_t len = strlen(knob);
    size_t suffix_len = strlen(name_suffix);
    const char *text = config_string(config, knob);
    struct allot_err warning;
    double cap = 0;

    if (text == NULL || len <= suffix_len || strcasecmp(knob + len - suffix_len, name_suffix) != 0)
        return;
    if (!evaluate_cap(text, store, &cap)) {
        config_fail(config, knob, &warning, "is no number, so it caps no concurrency limit");
        vec_push(warnings, xstrdup(warning.text));
        return;
    }

    char *name = xstrndup(knob, len - suffix_len);

    put_cap(&caps->by_name, name, cap);
    free(name);
}

static void load_cap(struct limit_caps *caps, const char *knob, const struct config *config,
                     struct ad_store *store, strvec *warnings)
{
    if (!text_starts_folded(knob, set_prefix))
        load_named_cap(caps, knob, config, store, warnings);
    else if (config_string(config, knob) != NULL)
        put_cap(&caps->by_set, knob + strlen(set_prefix), config_real(config, knob));
}

void limit_caps_load(struct limit_caps *caps, const struct config *config, struct ad_store *store,
                     strvec *warnings)
{
    strvec knobs = config_names(config);

    caps->by_name.ignore_case = true;
    caps->by_set.ignore_case = true;
    caps->otherwise = config_real(config, KNOB_CONCURRENCY_LIMIT_DEFAULT);
    vec_foreach (knob, &knobs)
        load_cap(caps, *knob, config, store, warnings);
    strvec_free(&knobs);
}

void limit_caps_free(struct limit_caps *caps)
{
    map_free(&caps->by_name, free);
    map_free(&caps->by_set, free);
}

static double cap_of(const struct limit_caps *caps, const char *name)
{
    const double *cap = map_get(&caps->by_name, name);
    const char *dot = strchr(name, '.');

    if (cap == NULL && dot != NULL) {
        char *set = xstrndup(name, (size_t)(dot - name));

        cap = map_get(&caps->by_set, set);
        free(set);
    }
    return cap != NULL ? *cap : caps->otherwise;
}

static struct limit *limit_named(struct limit_table *table, const char *name)
{
    struct map_entry *entry = map_entry(&table->limits, name);

    if (entry->value == NULL) {
        struct limit limit = { .name = entry->key, .cap = cap_of(table->caps, name) };

        entry->value = xmemdup(&limit, sizeof(limit));
    }
    return entry->value;
}

static void release_uses(void *uses)
{
    limits_release(*(struct limit_uses *)uses);
    free(uses);
}

void limit_table_free(struct limit_table *table)
{
    map_free(&table->counted, release_uses);
    map_free(&table->limits, free);
    vec_free(&table->parsed);
    buf_free(&table->word);
}

static struct limit_use parse_item(struct limit_table *table, struct span item)
{
    double weight = 1;

    buf_truncate(&table->word, 0);
    buf_add(&table->word, item.data, item.len);

    char *colon = strchr(text_lower(table->word.data), ':');

    if (colon != NULL) {
        *colon = '\0';
        if (!text_to_real(colon + 1, &weight) || weight <= 0)
            weight = 1;
    }
    return (struct limit_use){ limit_named(table, table->word.data),
                               weight_exact(fmin(weight, LIMIT_WEIGHT_MAX)) };
}

static int compare_uses(const void *a, const void *b)
{
    return strcmp(((const struct limit_use *)a)->limit->name,
                  ((const struct limit_use *)b)->limit->name);
}

struct limit_uses limits_parse(struct limit_table *table, const char *text)
{
    struct span rest = span_of(text != NULL ? text : "");
    struct span item;
    size_t distinct = 0;

    table->parsed.count = 0;
    while (span_next_word(&rest, LIST_SEPARATORS, &item)) {
        struct limit_use use = parse_item(table, item);

        vec_push(&table->parsed, use);
    }

    /* A name that is given twice counts twice, so it must be tested as one sum. */
    vec_sort(&table->parsed, compare_uses);
    vec_foreach (use, &table->parsed) {
        if (distinct > 0 && table->parsed.items[distinct - 1].limit == use->limit)
            table->parsed.items[distinct - 1].weight += use->weight;
        else
            table->parsed.items[distinct++] = *use;
    }
    return (struct limit_uses){ table->parsed.items, distinct };
}

struct limit_uses limits_keep(struct limit_uses uses)
{
    for (size_t i = 0; i < uses.count; i++)
        uses.items[i].limit->keepers++;
    uses.items = uses.count > 0 ? xmemdup(uses.items, uses.count * sizeof(*uses.items)) : NULL;
    return uses;
}

void limits_release(struct limit_uses uses)
{
    for (size_t i = 0; i < uses.count; i++)
        uses.items[i].limit->keepers--;
    free((struct limit_use *)uses.items);
}

void limits_count_running(struct limit_table *table, const char *text, double sign)
{
    struct map_entry *known = map_entry(&table->counted, text);
    const struct limit_uses *uses;

    if (known->value == NULL) {
        struct limit_uses kept = limits_keep(limits_parse(table, text));

        known->value = xmemdup(&kept, sizeof(kept));
    }
    uses = known->value;
    for (size_t i = 0; i < uses->count; i++)
        uses->items[i].limit->running += sign * uses->items[i].weight;
}

void limits_begin_cycle(struct limit_table *table)
{
    map_free(&table->counted, release_uses);
    map_foreach (entry, &table->limits) {
        struct limit *limit = entry->value;

        limit->matched = 0;
        if (limit->running <= 0 && limit->keepers == 0)
            free(map_remove(&table->limits, entry->key));
    }
}

const struct limit_use *limits_first_exceeded(struct limit_uses uses)
{
    for (size_t i = 0; i < uses.count; i++) {
        const struct limit *limit = uses.items[i].limit;

        if (!weight_fits(uses.items[i].weight, limit->cap - limit->running - limit->matched))
            return &uses.items[i];
    }
    return NULL;
}

void limits_charge(struct limit_uses uses)
{
    for (size_t i = 0; i < uses.count; i++)
        uses.items[i].limit->matched += uses.items[i].weight;
}
