#include "node/pinning.h"

#include <string.h>
#include <sys/param.h>

#include "base/vec.h"

/* A NUMA domain as the pin being placed sees it, in CPUs. */
struct domain {
    size_t open;   /* not held by a settled pin */
    size_t vacant; /* of those, the ones that displace nobody */
    size_t own;    /* of those, the ones that the pin already has */
    size_t chosen;
};

struct pinning {
    const struct topology *topology;
    struct pin **holders;   /* by CPU */
    VEC(struct pin *) pins; /* in the order of placing */
    size_t total_width;
    struct domain *domains;
};

struct pinning *pinning_create(const struct topology *topology)
{
    struct pinning *pinning = xcalloc(1, sizeof(*pinning));

    pinning->topology = topology;
    pinning->holders = xcalloc(topology->cpu_count, sizeof(*pinning->holders));
    pinning->domains = xcalloc(topology->domain_count, sizeof(*pinning->domains));
    return pinning;
}

void pinning_destroy(struct pinning *pinning)
{
    if (pinning == NULL)
        return;
    vec_free(&pinning->pins);
    free(pinning->holders);
    free(pinning->domains);
    free(pinning);
}

bool pinning_add(struct pinning *pinning, struct pin *pin, size_t width)
{
    size_t at = pinning->pins.count;

    if (width == 0 || width > pinning->topology->cpu_count - pinning->total_width)
        return false;
    *pin = (struct pin){ .width = width };
    pinning->total_width += width;
    vec_push(&pinning->pins, pin);
    for (; at > 0 && pinning->pins.items[at - 1]->width < width; at--)
        pinning->pins.items[at] = pinning->pins.items[at - 1];
    pinning->pins.items[at] = pin;
    return true;
}

void pinning_remove(struct pinning *pinning, struct pin *pin)
{
    size_t kept = 0;

    for (size_t cpu = 0; cpu < pinning->topology->cpu_count; cpu++) {
        if (pinning->holders[cpu] == pin)
            pinning->holders[cpu] = NULL;
    }
    vec_foreach (other, &pinning->pins) {
        if (*other != pin)
            pinning->pins.items[kept++] = *other;
    }
    pinning->pins.count = kept;
    pinning->total_width -= pin->width;
    pin->width = 0;
}

const struct pin *pinning_holder(const struct pinning *pinning, size_t cpu)
{
    return pinning->holders[cpu];
}

static void survey(struct pinning *pinning, const struct pin *pin)
{
    memset(pinning->domains, 0, pinning->topology->domain_count * sizeof(*pinning->domains));
    for (size_t cpu = 0; cpu < pinning->topology->cpu_count; cpu++) {
        struct domain *domain = &pinning->domains[pinning->topology->domain_of[cpu]];
        const struct pin *holder = pinning->holders[cpu];

        domain->open += holder == NULL || !holder->settled;
        domain->vacant += holder == NULL || holder == pin;
        domain->own += holder != NULL && holder == pin;
    }
}

/* Covers more of the need; then displaces less; then moves less; then is the tighter fit. */
static bool is_better(const struct domain *a, const struct domain *b, size_t needed)
{
    if (MIN(a->open, needed) != MIN(b->open, needed))
        return a->open > b->open;
    if (MIN(a->vacant, needed) != MIN(b->vacant, needed))
        return a->vacant > b->vacant;
    if (a->own != b->own)
        return a->own > b->own;
    return a->vacant < b->vacant;
}

/* Sets `chosen` in the fewest domains that hold the width, and returns how many those are. */
static size_t choose_domains(struct pinning *pinning, size_t width)
{
    size_t span = 0;

    for (size_t needed = width; needed > 0; span++) {
        struct domain *best = pinning->domains;

        for (size_t i = 1; i < pinning->topology->domain_count; i++) {
            if (best->chosen > 0 ||
                (pinning->domains[i].chosen == 0 && is_better(&pinning->domains[i], best, needed)))
                best = &pinning->domains[i];
        }
        best->chosen = MIN(best->open, needed);
        needed -= best->chosen;
    }
    return span;
}

static bool is_well_placed(const struct pinning *pinning, const struct pin *pin, size_t best_span)
{
    size_t held = 0;
    size_t span = 0;

    for (size_t i = 0; i < pinning->topology->domain_count; i++) {
        held += pinning->domains[i].own;
        span += pinning->domains[i].own > 0;
    }
    return held == pin->width && span <= best_span;
}

static size_t held_in(const struct pinning *pinning, const struct pin *pin, size_t domain)
{
    size_t held = 0;

    for (size_t cpu = 0; cpu < pinning->topology->cpu_count; cpu++)
        held += pinning->holders[cpu] == pin && pinning->topology->domain_of[cpu] == domain;
    return held;
}

/* The narrowest pin that alone makes the room, else the one that makes most. */
static struct pin *choose_displaced(const struct pinning *pinning, size_t domain, size_t needed)
{
    struct pin *best = NULL;
    size_t most = 1;

    vec_foreach (pin, &pinning->pins) {
        size_t gain = (*pin)->settled ? 0 : MIN(held_in(pinning, *pin, domain), needed);

        if (gain >= most) {
            best = *pin;
            most = gain;
        }
    }
    return best;
}

/* Passes up to `count` of the domain's CPUs from one holder to another, and returns how many. */
static size_t hand_over(struct pinning *pinning, size_t domain, const struct pin *from,
                        struct pin *to, size_t count)
{
    size_t passed = 0;

    for (size_t cpu = 0; cpu < pinning->topology->cpu_count && passed < count; cpu++) {
        if (pinning->holders[cpu] == from && pinning->topology->domain_of[cpu] == domain) {
            pinning->holders[cpu] = to;
            passed++;
        }
    }
    return passed;
}

static void move_to_chosen(struct pinning *pinning, struct pin *pin)
{
    for (size_t i = 0; i < pinning->topology->domain_count; i++) {
        const struct domain *domain = &pinning->domains[i];
        size_t needed;

        if (domain->own >= domain->chosen) {
            hand_over(pinning, i, pin, NULL, domain->own - domain->chosen);
            continue;
        }
        needed = domain->chosen - domain->own;
        needed -= hand_over(pinning, i, NULL, pin, needed);
        while (needed > 0)
            needed -= hand_over(pinning, i, choose_displaced(pinning, i, needed), pin, needed);
    }
    pin->moved = true;
}

void pinning_plan(struct pinning *pinning)
{
    vec_foreach (pin, &pinning->pins)
        (*pin)->settled = false;
    vec_foreach (pin, &pinning->pins) {
        survey(pinning, *pin);
        (*pin)->settled = true;
        if (!is_well_placed(pinning, *pin, choose_domains(pinning, (*pin)->width)))
            move_to_chosen(pinning, *pin);
    }
}
