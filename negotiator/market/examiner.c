#include "negotiator/market/examiner.h"

/*
 * Working out a demand may read the slot, if only to find that it lacks an attribute. It is still
 * common to all slots of the recipe if they agree on what was read.
 */
struct recipe {
    struct name_set agreed;
    wordvec fingerprints; /* of the agreed attributes */
    struct name_set varying;

    uint64_t turn; /* of the job that the rest is for */
    enum common_demand outcome;
    unsigned reads;
    struct demand demand;
};

void examiner_init(struct examiner *examiner, const struct market *market)
{
    *examiner = (struct examiner){ .market = market };
    verdicts_init(&examiner->verdicts, market, &examiner->lenses);
}

void examiner_free(struct examiner *examiner)
{
    vec_foreach (recipe, &examiner->recipes) {
        name_set_free(&(*recipe)->agreed);
        vec_free(&(*recipe)->fingerprints);
        name_set_free(&(*recipe)->varying);
        free(*recipe);
    }
    vec_free(&examiner->recipes);
    numbering_free(&examiner->recipe_numbers);
    vec_free(&examiner->dossiers);
    vec_free(&examiner->words);
    verdicts_free(&examiner->verdicts);
    lenses_free(&examiner->lenses);
}

size_t examiner_bytes(const struct examiner *examiner)
{
    return examiner->lenses.bytes + examiner->verdicts.bytes +
           examiner->recipes.count * sizeof(struct recipe);
}

static struct recipe *recipe_create(const struct listing *listing)
{
    struct recipe *recipe = xcalloc(1, sizeof(*recipe));

    for (size_t i = 0; i < listing->resources->count; i++)
        name_set_add(&recipe->varying, listing->resources->items[i].name);
    name_set_add(&recipe->varying, listing->weight.key);
    return recipe;
}

static void recipe_admit(struct recipe *recipe, const struct ad *ad)
{
    for (size_t i = 0; i < recipe->agreed.keys.count; i++) {
        if (ad_fingerprint(ad, recipe->agreed.keys.items[i]) != recipe->fingerprints.items[i]) {
            /* The others will be compared again when they are next read. */
            name_set_add(&recipe->varying, recipe->agreed.keys.items[i]);
            name_set_truncate(&recipe->agreed, i);
            recipe->fingerprints.count = i;
            recipe->turn = 0;
        }
    }
}

static struct recipe *recipe_of(struct examiner *examiner, const struct listing *listing)
{
    const struct resource_list *resources = listing->resources;
    wordvec *words = &examiner->words;
    uint32_t number;

    words->count = 0;
    vec_push(words, (uintptr_t)resources);
    for (size_t i = 0; i < resources->count; i++)
        vec_push(words, ad_fingerprint(listing->slot.ad, resources->items[i].consumption));
    number = number_of(&examiner->recipe_numbers, words->items, words->count);
    if (number == examiner->recipes.count)
        vec_push(&examiner->recipes, recipe_create(listing));
    recipe_admit(examiner->recipes.items[number], listing->slot.ad);
    return examiner->recipes.items[number];
}

bool examiner_update(struct examiner *examiner, slot_id slot)
{
    const struct listing *listing = listing_of(examiner->market, slot);
    const struct ad *ad = listing->slot.ad;
    struct dossier *dossier;

    vec_reserve(&examiner->dossiers, (size_t)slot + 1);
    dossier = &examiner->dossiers.items[slot];
    dossier->seats[AS_IT_IS].version++;
    dossier->seats[AS_IF_FREE].version++;
    if (dossier->serial == (ad != NULL ? ad_serial(ad) : 0))
        return false;
    dossier->serial = ad != NULL ? ad_serial(ad) : 0;
    dossier->family = NULL;
    dossier->recipe = listing_is_carvable(listing) ? recipe_of(examiner, listing) : NULL;
    return true;
}

static bool is_current_job(const struct examiner *examiner, const struct ad_view *job)
{
    if (examiner->job_serial != ad_serial(job->ad) ||
        examiner->job_cycle != examiner->market->cycle || examiner->job.count != job->count)
        return false;
    for (size_t i = 0; i < job->count; i++) {
        const struct ad_binding *old = &examiner->job_bindings[i], *new = &job->bindings[i];

        if (old->key.text != new->key.text || old->value.type != new->value.type ||
            old->value.integer != new->value.integer)
            return false;
    }
    return true;
}

void examiner_set_job(struct examiner *examiner, const struct ad_view *job)
{
    if (is_current_job(examiner, job))
        return;
    for (size_t i = 0; i < job->count; i++)
        examiner->job_bindings[i] = job->bindings[i];
    examiner->job = (struct ad_view){ job->ad, examiner->job_bindings, job->count };
    examiner->job_serial = ad_serial(job->ad);
    examiner->job_cycle = examiner->market->cycle;
    examiner->turn++;
    examiner->job_seat.version++;
    verdicts_set_job(&examiner->verdicts, &examiner->job);
}

uint64_t examiner_job_class(struct examiner *examiner, struct lens *lens)
{
    return (uint64_t)lens->id << 32 |
           lens_seated_class(&examiner->lenses, lens, &examiner->job, &examiner->job_seat);
}

uint64_t examiner_shape(struct examiner *examiner)
{
    return examiner_job_class(examiner, examiner->verdicts.shape_lens);
}

const struct amounts *examiner_floors(struct examiner *examiner, const struct listing *listing)
{
    struct ad_view slot = listing_view(listing);

    if (examiner->floors_turn == examiner->turn)
        return &examiner->floors;
    examiner->floors_turn = examiner->turn;
    if (examiner->verdicts.job != &examiner->job)
        verdicts_rebind_job(&examiner->verdicts, &examiner->job);
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        examiner->floors.of[i] = verdicts_floor(&examiner->verdicts, i, &slot);
    return &examiner->floors;
}

/* Files an attribute of `ad` under agreed or varying. True if it is agreed. */
static bool recipe_agrees_on(const struct examiner *examiner, struct recipe *recipe,
                             const struct ad *ad, struct ad_key key)
{
    uint64_t fingerprint = ad_fingerprint(ad, key);

    if (name_set_has(&recipe->varying, key))
        return false;
    vec_foreach (slot, &examiner->market->rosters[ROSTER_PARTITIONABLE]) {
        if (examiner->dossiers.items[*slot].recipe == recipe &&
            ad_fingerprint(listing_of(examiner->market, *slot)->slot.ad, key) != fingerprint) {
            name_set_add(&recipe->varying, key);
            return false;
        }
    }
    name_set_add(&recipe->agreed, key);
    vec_push(&recipe->fingerprints, fingerprint);
    return true;
}

/* As demand_on(), and learns which job attributes it read. */
static bool trace_demand(struct examiner *examiner, struct trace *trace,
                         const struct listing *listing, const struct ad_view *slot,
                         struct demand *demand, unsigned *reads)
{
    struct verdicts *verdicts = &examiner->verdicts;
    bool is_possible;

    trace->job = &examiner->job;
    trace->known_of_job = &verdicts->shape_lens->names;
    trace_start(trace, examiner->market->ev);
    is_possible = demand_on(examiner->market, listing, slot, &examiner->job, demand);
    *reads |= trace_stop(examiner->market->ev);
    verdicts->shape_lens = lens_widen(&examiner->lenses, verdicts->shape_lens, &trace->new_of_job);
    if (verdicts->job == &demand->job)
        verdicts_rebind_job(verdicts, &demand->job);
    return is_possible;
}

static void work_out(struct examiner *examiner, struct recipe *recipe,
                     const struct listing *listing)
{
    struct trace trace = { .known_of_slot = &recipe->agreed };
    struct ad_view slot = listing_view(listing);

    recipe->turn = examiner->turn;
    recipe->reads = 0;
    recipe->outcome =
        trace_demand(examiner, &trace, listing, &slot, &recipe->demand, &recipe->reads)
            ? DEMAND_COMMON
            : DEMAND_IMPOSSIBLE;
    if ((recipe->reads & (READS_RANDOM | READS_UNREPEATABLE)) != 0)
        recipe->outcome = DEMAND_VARIES;
    vec_foreach (key, &trace.new_of_slot.keys) {
        if (!recipe_agrees_on(examiner, recipe, listing->slot.ad, *key))
            recipe->outcome = DEMAND_VARIES;
    }
    name_set_free(&trace.new_of_slot);
}

static const struct recipe *current_recipe(struct examiner *examiner, const struct listing *listing)
{
    struct recipe *recipe = examiner->dossiers.items[listing->slot.id].recipe;

    if (recipe->turn != examiner->turn)
        work_out(examiner, recipe, listing);
    examiner->verdicts.refusal_reads |= recipe->reads;
    return recipe;
}

enum common_demand examiner_common_demand(struct examiner *examiner, const struct listing *listing,
                                          const struct amounts **taken)
{
    const struct recipe *recipe = current_recipe(examiner, listing);

    *taken = &recipe->demand.taken;
    return recipe->outcome;
}

/* NULL if the slot cannot be carved for the job. */
static const struct demand *find_demand(struct examiner *examiner, const struct subject *slot)
{
    const struct recipe *recipe = current_recipe(examiner, slot->listing);

    if (recipe->outcome == DEMAND_COMMON)
        return &recipe->demand;
    if (recipe->outcome == DEMAND_VARIES &&
        trace_demand(examiner, &(struct trace){ 0 }, slot->listing, &slot->view, &examiner->demand,
                     &examiner->verdicts.refusal_reads))
        return &examiner->demand;
    return NULL;
}

/* The same pointer for as many slots as can be, since a change of view loses the job's classes. */
static const struct ad_view *view_of_job(const struct examiner *examiner,
                                         const struct demand *demand)
{
    return demand->job.count > examiner->job.count ? &demand->job : &examiner->job;
}

static bool fits(const struct listing *listing, const struct amounts *taken,
                 const struct amounts *available)
{
    for (size_t i = 0; i < listing->resources->count; i++) {
        if (taken->of[i] > available->of[i])
            return false;
    }
    return true;
}

static const struct amounts *examine(struct examiner *examiner, const struct listing *listing,
                                     enum slot_state state)
{
    static const struct amounts nothing;
    struct verdicts *verdicts = &examiner->verdicts;
    struct dossier *dossier = &examiner->dossiers.items[listing->slot.id];
    struct subject slot = { listing, listing_view(listing), .seat = &dossier->seats[state] };
    const struct ad_view *job = &examiner->job;
    const struct amounts *taken = &nothing;

    if (listing_is_carvable(listing)) {
        const struct portion *whole =
            state == AS_IF_FREE ? listing_whole(examiner->market, listing) : NULL;
        const struct demand *demand;

        if (whole != NULL)
            slot.view = whole->view;
        demand = find_demand(examiner, &slot);
        if (demand == NULL ||
            !fits(listing, &demand->taken, whole != NULL ? &whole->amounts : listing_free(listing)))
            return NULL;
        taken = &demand->taken;
        job = view_of_job(examiner, demand);
    }
    if (verdicts->job != job)
        verdicts_rebind_job(verdicts, job);
    if (dossier->family == NULL)
        dossier->family = verdicts_family_of(verdicts, listing);
    slot.family = dossier->family;
    return verdicts_accept(verdicts, &slot) ? taken : NULL;
}

/* Most slots that a search visits are refused, and reading their listings would be its main cost.
 */
static bool is_known_to_refuse(struct examiner *examiner, const struct dossier *dossier,
                               enum slot_state state)
{
    const struct recipe *recipe = dossier->recipe;
    const struct ad_view *job = &examiner->job;

    if (recipe != NULL) {
        if (recipe->turn != examiner->turn || recipe->outcome != DEMAND_COMMON)
            return false;
        job = view_of_job(examiner, &recipe->demand);
        examiner->verdicts.refusal_reads |= recipe->reads;
    }
    return dossier->family != NULL && examiner->verdicts.job == job &&
           verdicts_known_to_refuse(&examiner->verdicts, dossier->family, dossier->seats[state]);
}

const struct amounts *examiner_match(struct examiner *examiner, slot_id slot, enum slot_state state)
{
    examiner->verdicts.refuses_any_job = false;
    if (is_known_to_refuse(examiner, &examiner->dossiers.items[slot], state))
        return NULL;
    return examine(examiner, listing_of(examiner->market, slot), state);
}
