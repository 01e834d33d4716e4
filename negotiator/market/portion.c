/* portion.c - a partitionable slot with other amounts free than it advertises, and its weight. */
#include <math.h>

#include "negotiator/market/book.h"

bool view_weight(const struct market *market, const struct ad_view *slot, double *weight)
{
    const struct market_policy *policy = market->policy;
    struct value value = value_undefined();

    *weight = 1;
    if (!policy->uses_weights)
        return true;
    if (!policy->forces_weight)
        value = eval_key(market->ev, market->keys[ATTR_SLOT_WEIGHT], slot, NULL);
    if (!value_is_number(value) && policy->slot_weight != NULL)
        value = eval_term(market->ev, expr_term(policy->slot_weight), slot, NULL);
    return !value_is_number(value) || value_to_amount(value, weight);
}

void portion_fill(const struct market *market, const struct listing *listing,
                  const struct amounts *amounts, struct portion *portion)
{
    const struct resource_list *resources = listing->resources;

    portion->amounts = *amounts;
    portion->view = (struct ad_view){ listing->slot.ad, portion->bindings, resources->count };
    for (size_t i = 0; i < resources->count; i++) {
        portion->bindings[i] =
            (struct ad_binding){ resources->items[i].name, value_of_amount(amounts->of[i]) };
    }
    portion->weight = amounts->of[RESOURCE_CPUS];
    if (!listing->weighs_its_cores) {
        listing_seed(market, listing);
        view_weight(market, &portion->view, &portion->weight);
    }
    if (listing->lacks_weight) {
        portion->bindings[portion->view.count++] =
            (struct ad_binding){ listing->weight.key, value_of_amount(portion->weight) };
    }
}

static double weight_with(const struct market *market, const struct listing *listing,
                          const struct amounts *amounts)
{
    struct portion portion;

    portion_fill(market, listing, amounts, &portion);
    return portion.weight;
}

double carving_cost(const struct market *market, const struct listing *listing,
                    const struct amounts *available, const struct amounts *taken)
{
    struct amounts rest;
    double before, after;

    if (listing->weighs_its_cores)
        return taken->of[RESOURCE_CPUS];
    rest = *available;
    amounts_subtract(&rest, taken);
    before = weight_with(market, listing, available);
    after = weight_with(market, listing, &rest);
    /* A weight such as max({Cpus, Memory / 2048}) may not fall, yet the new slot will have one. */
    return fmax(before - after, weight_with(market, listing, taken));
}

static double total_of(const struct market *market, const struct listing *listing, size_t resource)
{
    struct ad_key name = listing->resources->items[resource].name;
    char *total_name = xasprintf("TotalSlot%s", name.text);
    double total = listing->machine->advertised.of[resource];
    double amount;

    if (value_to_amount(eval_attr(market->ev, total_name, listing->slot.ad, NULL), &amount) &&
        amount >= total) {
        total = amount;
    } else {
        vec_foreach (child, &listing->machine->children) {
            struct ad_view view = listing_view(listing_of(market, *child));

            if (value_to_amount(eval_key(market->ev, name, &view, NULL), &amount))
                total += amount;
        }
    }
    free(total_name);
    return fmin(total, AMOUNT_MAX);
}

const struct portion *listing_whole(const struct market *market, const struct listing *listing)
{
    struct machine *machine = listing->machine;

    if (machine->whole == NULL) {
        struct amounts total = { 0 };

        for (size_t i = 0; i < listing->resources->count; i++)
            total.of[i] = total_of(market, listing, i);
        machine->whole = xmalloc(sizeof(*machine->whole));
        portion_fill(market, listing, &total, machine->whole);
    }
    return machine->whole;
}
