#include "pool/resources.h"

#include <math.h>

static const char *const standard_names[STANDARD_RESOURCES] = { "Cpus", "Memory", "Disk" };

void amounts_add(struct amounts *sum, const struct amounts *more)
{
    for (size_t i = 0; i < RESOURCES_MAX; i++)
        sum->of[i] += more->of[i];
}

void amounts_subtract(struct amounts *rest, const struct amounts *less)
{
    for (size_t i = 0; i < RESOURCES_MAX; i++)
        rest->of[i] -= less->of[i];
}

bool amounts_fit(const struct amounts *wanted, const struct amounts *available)
{
    for (size_t i = 0; i < RESOURCES_MAX; i++) {
        if (wanted->of[i] > available->of[i])
            return false;
    }
    return true;
}

static bool list_has(const struct resource_list *list, struct span name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (span_equals_folded(name, list->items[i].name.text))
            return true;
    }
    return false;
}

static void list_add(struct resource_list *list, struct span name)
{
    list->items[list->count++] = (struct resource){
        .name = ad_key(span_dup(name)),
        .consumption = ad_key(xasprintf("Consumption%.*s", SPAN_ARGS(name))),
        .request = ad_key(xasprintf("Request%.*s", SPAN_ARGS(name))),
        .total = ad_key(xasprintf("TotalSlot%.*s", SPAN_ARGS(name))),
        .assigned = ad_key(xasprintf("Assigned%.*s", SPAN_ARGS(name))),
        .offline = ad_key(xasprintf("Offline%.*s", SPAN_ARGS(name))),
        .available = ad_key(xasprintf("Available%.*s", SPAN_ARGS(name))),
        .require = ad_key(xasprintf("Require%.*s", SPAN_ARGS(name))),
    };
}

struct resource_list *resource_list_parse(const char *machine_resources)
{
    struct resource_list *list = xcalloc(1, sizeof(*list));
    struct span rest = span_of(machine_resources != NULL ? machine_resources : "");
    struct span name;

    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        list_add(list, span_of(standard_names[i]));
    while (span_next_word(&rest, LIST_SEPARATORS, &name)) {
        if (span_equals_folded(name, "Swap") || list_has(list, name))
            continue;
        if (list->count == RESOURCES_MAX) {
            resource_list_destroy(list);
            return NULL;
        }
        list_add(list, name);
    }
    return list;
}

void resource_list_destroy(struct resource_list *list)
{
    if (list == NULL)
        return;
    for (size_t i = 0; i < list->count; i++) {
        free((char *)list->items[i].name.text);
        free((char *)list->items[i].consumption.text);
        free((char *)list->items[i].request.text);
        free((char *)list->items[i].total.text);
        free((char *)list->items[i].assigned.text);
        free((char *)list->items[i].offline.text);
        free((char *)list->items[i].available.text);
        free((char *)list->items[i].require.text);
    }
    free(list);
}

bool value_to_amount(struct value value, double *amount)
{
    double number;

    if (!value_to_real(value, &number) || !(number >= 0 && number <= AMOUNT_MAX))
        return false;
    *amount = number;
    return true;
}

struct value value_of_amount(double amount)
{
    return amount == (double)(int64_t)amount ? value_int((int64_t)amount) : value_real(amount);
}

struct amounts resources_of_slot(struct evaluator *ev, const struct resource_list *list,
                                 const struct ad *slot)
{
    struct ad_view view = { .ad = slot };
    struct amounts amounts = { 0 };

    for (size_t i = 0; i < list->count; i++)
        value_to_amount(eval_key(ev, list->items[i].name, &view, NULL), &amounts.of[i]);
    return amounts;
}

static bool requested(struct evaluator *ev, const struct resource_list *list, size_t resource,
                      const struct ad_view *slot, const struct ad_view *job, double *amount)
{
    struct ad_key request = list->items[resource].request;
    struct value value = eval_key(ev, request, job, slot);

    if (value.type != VALUE_UNDEFINED)
        return value_to_amount(value, amount);
    *amount = resource == RESOURCE_CPUS ? 1 : 0;
    return resource >= STANDARD_RESOURCES || ad_fingerprint(job->ad, request) == 0;
}

bool resources_consumed(struct evaluator *ev, const struct resource_list *list,
                        const struct ad_view *slot, const struct ad_view *job,
                        struct amounts *taken)
{
    bool takes_something = false;

    *taken = (struct amounts){ 0 };
    for (size_t i = 0; i < list->count; i++) {
        struct ad_key consumption = list->items[i].consumption;
        bool is_amount = ad_fingerprint(slot->ad, consumption) != 0
                             ? value_to_amount(eval_key(ev, consumption, slot, job), &taken->of[i])
                             : requested(ev, list, i, slot, job, &taken->of[i]);

        if (!is_amount)
            return false;
        takes_something |= taken->of[i] > 0;
    }
    return takes_something;
}
