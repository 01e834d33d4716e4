#include "pool/reconciler.h"

#include <math.h>
#include <string.h>

#include "base/map.h"
#include "classad/builder.h"
#include "pool/attr_names.h"
#include "pool/resources.h"
#include "pool/rollup.h"

/* Cores may be fractions, which ads round. */
#define CORES_SLACK 1e-3

/* All that is evaluated here is an amount, or a list of one constant for each dynamic slot. */
enum {
    AMOUNT_STEPS_MAX = 50000
};

/* A partitionable slot and its dynamic ones. */
struct slot_family {
    const char *key;
    slot_id parent; /* may be NO_SLOT */
    VEC(slot_id) children;
    VEC(slot_id) stand_ins;
    bool has_changed;
    bool is_corrected;
};

/* What is read of an ad, while it is in the processor's cache. */
struct family_member {
    struct slot_family *family; /* NULL if the slot has none */
    size_t position;            /* among the children */
    const struct ad *ad;
    const char *name;
    const char *submitter;
    double cores;
    int64_t entered_at; /* both by the startd's clock */
    int64_t sent_at;
};

/* A dynamic slot that may be there, known by its ad or else by its parent's. */
struct presumed_slot {
    slot_id slot;
    const struct rollup_entry *entry; /* NULL if it has an ad */
    double cores;
    int64_t seen_at;
};

struct reconciler {
    struct map families;
    VEC(struct family_member) members; /* by slot */
    VEC(struct slot_family *) changed;
    struct evaluator *ev;

    /* Scratch. */
    struct buf key;
    struct arena arena;
    VEC(struct presumed_slot) presumed;
};

struct reconciler *reconciler_create(void)
{
    struct reconciler reconciler = { .ev = evaluator_create() };

    evaluator_limit_steps(reconciler.ev, AMOUNT_STEPS_MAX);
    return xmemdup(&reconciler, sizeof(reconciler));
}

static void family_destroy(void *value)
{
    struct slot_family *family = value;

    vec_free(&family->children);
    vec_free(&family->stand_ins);
    free(family);
}

void reconciler_destroy(struct reconciler *reconciler)
{
    map_free(&reconciler->families, family_destroy);
    vec_free(&reconciler->members);
    vec_free(&reconciler->changed);
    evaluator_destroy(reconciler->ev);
    buf_free(&reconciler->key);
    arena_free(&reconciler->arena);
    vec_free(&reconciler->presumed);
    free(reconciler);
}

static void note_change(struct reconciler *reconciler, struct slot_family *family)
{
    if (!family->has_changed)
        vec_push(&reconciler->changed, family);
    family->has_changed = true;
}

static void leave_family(struct reconciler *reconciler, slot_id slot)
{
    struct family_member *member = &reconciler->members.items[slot];
    struct slot_family *family = member->family;

    if (family->parent == slot) {
        family->parent = NO_SLOT;
    } else {
        slot_id moved = family->children.items[member->position] = vec_pop(&family->children);

        reconciler->members.items[moved].position = member->position;
    }
    note_change(reconciler, family);
    member->family = NULL;
}

static void join_family(struct reconciler *reconciler, slot_id slot, const struct ad *ad,
                        bool is_parent)
{
    const char *name = ad_text(ad, ATTR_NAME);
    struct map_entry *entry;
    struct slot_family *family;

    if (!is_parent)
        parent_slot_name(&reconciler->key, name);
    entry = map_entry(&reconciler->families, is_parent ? name : buf_text(&reconciler->key));
    if (entry->value == NULL)
        entry->value =
            xmemdup(&(struct slot_family){ .key = entry->key, .parent = NO_SLOT }, sizeof(*family));
    family = entry->value;
    if (is_parent && family->parent != NO_SLOT)
        return; /* a dump may hold a slot twice */
    reconciler->members.items[slot] = (struct family_member){
        .family = family,
        .position = family->children.count,
        .ad = ad,
        .name = name,
        .submitter = slot_submitter(ad),
        .cores = ad_real(ad, ATTR_CPUS, 0),
        .entered_at = ad_int(ad, ATTR_ENTERED_CURRENT_STATE, 0),
        .sent_at = ad_int(ad, ATTR_MY_CURRENT_TIME, 0),
    };
    if (is_parent)
        family->parent = slot;
    else
        vec_push(&family->children, slot);
    note_change(reconciler, family);
}

void reconciler_note(struct reconciler *reconciler, slot_id slot, const struct ad *ad)
{
    vec_reserve(&reconciler->members, (size_t)slot + 1);
    if (reconciler->members.items[slot].family != NULL)
        leave_family(reconciler, slot);
    if (ad == NULL)
        return;
    if (ad_bool(ad, ATTR_PARTITIONABLE_SLOT, false))
        join_family(reconciler, slot, ad, true);
    else if (ad_bool(ad, ATTR_DYNAMIC_SLOT, false))
        join_family(reconciler, slot, ad, false);
}

/* One machine, while it is being corrected. */
struct correction_pass {
    struct reconciler *reconciler;
    const struct slot_corrector *corrector;
    struct slot_family *family;
    const struct family_member *parent;
    struct rollup rollup;
};

static void show_as(const struct correction_pass *pass, slot_id slot, const struct ad *ad)
{
    pass->corrector->show_as(pass->corrector->context, slot, ad);
    pass->family->is_corrected = true;
}

static void undo_corrections(const struct correction_pass *pass)
{
    struct slot_family *family = pass->family;
    const struct family_member *members = pass->reconciler->members.items;

    while (family->stand_ins.count > 0)
        pass->corrector->remove_stand_in(pass->corrector->context, vec_pop(&family->stand_ins));
    if (!family->is_corrected)
        return;
    vec_foreach (child, &family->children)
        show_as(pass, *child, members[*child].ad);
    if (family->parent != NO_SLOT)
        show_as(pass, family->parent, members[family->parent].ad);
    family->is_corrected = false;
}

static bool is_outdated(const struct correction_pass *pass, const struct family_member *child,
                        const struct rollup_entry *entry)
{
    if (entry == NULL)
        return pass->rollup.is_advertised && child->sent_at < pass->parent->sent_at;
    /* A startd uses a name again. */
    return entry->entered_at > child->entered_at &&
           (entry->cores != child->cores || strcmp(entry->submitter, child->submitter) != 0);
}

/* Lists the dynamic slots that nothing shows to have ended, and returns their cores. */
static double presume_slots(const struct correction_pass *pass)
{
    struct reconciler *reconciler = pass->reconciler;
    bool *has_ad = arena_alloc(&reconciler->arena, pass->rollup.count, sizeof(*has_ad));
    double cores = 0;

    reconciler->presumed.count = 0;
    vec_foreach (slot, &pass->family->children) {
        const struct family_member *child = &reconciler->members.items[*slot];
        const struct rollup_entry *entry = rollup_find(&pass->rollup, child->name);

        if (is_outdated(pass, child, entry)) {
            show_as(pass, *slot, NULL);
            continue;
        }
        if (entry != NULL)
            has_ad[entry - pass->rollup.entries] = true;
        vec_push(&reconciler->presumed,
                 (struct presumed_slot){ *slot, NULL, child->cores, child->sent_at });
    }
    for (size_t i = 0; i < pass->rollup.count; i++) {
        const struct rollup_entry *entry = &pass->rollup.entries[i];

        if (!has_ad[i])
            vec_push(&reconciler->presumed,
                     (struct presumed_slot){ NO_SLOT, entry, entry->cores, INT64_MIN });
    }
    vec_foreach (presumed, &reconciler->presumed)
        cores += presumed->cores;
    return cores;
}

/* The cores of the whole machine, or NAN if the ads do not tell. */
static double whole_cores(const struct correction_pass *pass)
{
    const struct ad *parent = pass->parent->ad;
    double cores = pass->parent->cores;

    for (size_t i = 0; i < pass->rollup.count; i++)
        cores += pass->rollup.entries[i].cores;
    if (pass->rollup.is_advertised)
        return cores;
    /* What a backfill slot shows as free is also less what other slots use. */
    if ((pass->family->children.count == 0 && ad_int(parent, ATTR_NUM_DYNAMIC_SLOTS, 0) == 0) ||
        ad_bool(parent, ATTR_BACKFILL_SLOT, false))
        return NAN;
    return ad_real(parent, ATTR_TOTAL_SLOT_CPUS, NAN);
}

static int compare_freshness(const void *a, const void *b)
{
    const struct presumed_slot *left = a, *right = b;

    if (left->seen_at != right->seen_at)
        return COMPARE(right->seen_at, left->seen_at);
    return left->entry != NULL ? COMPARE(left->entry->position, right->entry->position)
                               : COMPARE(left->slot, right->slot);
}

/* They cannot all be there. Those longest unheard of go, and it returns the cores of the rest. */
static double drop_surplus_slots(const struct correction_pass *pass, double cores, double whole)
{
    struct reconciler *reconciler = pass->reconciler;

    vec_sort(&reconciler->presumed, compare_freshness);
    while (cores > whole + CORES_SLACK && reconciler->presumed.count > 0) {
        struct presumed_slot last = vec_pop(&reconciler->presumed);

        cores -= last.cores;
        if (last.entry == NULL)
            show_as(pass, last.slot, NULL);
    }
    return cores;
}

static struct amounts listed_amounts(const struct correction_pass *pass,
                                     const struct resource_list *resources,
                                     const struct rollup_entry *entry)
{
    struct reconciler *reconciler = pass->reconciler;
    struct amounts amounts = { 0 };

    for (size_t i = 0; i < resources->count; i++) {
        buf_truncate(&reconciler->key, 0);
        buf_printf(&reconciler->key, "Child%s", resources->items[i].name.text);
        value_to_amount(
            rollup_item(reconciler->ev, pass->parent->ad, buf_text(&reconciler->key), entry),
            &amounts.of[i]);
    }
    return amounts;
}

static struct ad_builder *begin_like_parent(const struct correction_pass *pass,
                                            const struct resource_list *resources,
                                            const struct amounts *amounts)
{
    struct ad_builder *builder = ad_begin_child(pass->parent->ad);

    for (size_t i = 0; i < resources->count; i++)
        ad_set_value(builder, resources->items[i].name.text, value_of_amount(amounts->of[i]));
    return builder;
}

/* It counts in the pool's size and in usage, but no job can match it or evict it. */
static void add_stand_in(const struct correction_pass *pass, struct ad_builder *builder,
                         const char *name, const char *submitter)
{
    const struct ad *ad;

    ad_set_string(builder, ATTR_NAME, name);
    ad_set_string(builder, ATTR_SLOT_TYPE, "Dynamic");
    ad_set_bool(builder, ATTR_PARTITIONABLE_SLOT, false);
    ad_set_bool(builder, ATTR_DYNAMIC_SLOT, true);
    ad_set_string(builder, ATTR_STATE, "Claimed");
    ad_set_string(builder, ATTR_ACTIVITY, "Retiring");
    ad_set_string(builder, ATTR_ACCOUNTING_GROUP, submitter);
    ad_set_string(builder, ATTR_REMOTE_USER, submitter);
    ad_set_bool(builder, ATTR_REQUIREMENTS, false);
    ad_set_bool(builder, ATTR_NEGOTIATOR_REQUIREMENTS, false);
    ad = ad_finish(builder);
    vec_push(&pass->family->stand_ins, pass->corrector->add_stand_in(pass->corrector->context, ad));
    ad_release(ad);
}

/* Cores that no ad accounts for have the machine's average of the other resources. */
static struct amounts share_of_machine(const struct correction_pass *pass,
                                       const struct resource_list *resources, double cores,
                                       double whole)
{
    struct buf *name = &pass->reconciler->key;
    struct amounts amounts = { .of[RESOURCE_CPUS] = cores };

    for (size_t i = RESOURCE_CPUS + 1; i < resources->count; i++) {
        buf_truncate(name, 0);
        buf_printf(name, "TotalSlot%s", resources->items[i].name.text);
        amounts.of[i] =
            floor(fmax(0, ad_real(pass->parent->ad, buf_text(name), 0)) * cores / whole);
    }
    return amounts;
}

/* `missing` cores are in no slot; if it is negative, the parent shows that many too many. */
static void make_up_difference(const struct correction_pass *pass,
                               const struct resource_list *resources, double missing, double whole)
{
    struct amounts difference = share_of_machine(pass, resources, fabs(missing), whole);
    struct amounts left = resources_of_slot(pass->reconciler->ev, resources, pass->parent->ad);
    const char *at = strchrnul(pass->parent->name, '@');
    const struct ad *ad;
    char *name;

    if (missing > 0) {
        name = xasprintf("%.*s_0%s", (int)(at - pass->parent->name), pass->parent->name, at);
        add_stand_in(pass, begin_like_parent(pass, resources, &difference), name, "");
        free(name);
        return;
    }
    for (size_t i = 0; i < resources->count; i++)
        left.of[i] = fmax(0, left.of[i] - difference.of[i]);
    ad = ad_finish(begin_like_parent(pass, resources, &left));
    show_as(pass, pass->family->parent, ad);
    ad_release(ad);
}

static void correct_family(struct correction_pass *pass)
{
    struct reconciler *reconciler = pass->reconciler;
    struct resource_list *resources;
    double whole, cores, missing;
    bool lacks_ads = false;

    pass->rollup = rollup_read(reconciler->ev, pass->parent->ad, &reconciler->arena);
    if (!pass->rollup.is_advertised)
        pass->rollup.count = 0;
    whole = whole_cores(pass);
    if (!(whole > 0 && whole <= CORES_MAX && pass->parent->cores >= 0))
        return;
    cores = presume_slots(pass);
    if (cores > whole + CORES_SLACK)
        cores = drop_surplus_slots(pass, cores, whole);
    missing = whole - cores - pass->parent->cores;
    vec_foreach (presumed, &reconciler->presumed)
        lacks_ads |= presumed->entry != NULL;
    if ((!lacks_ads && fabs(missing) <= CORES_SLACK) ||
        (resources = resource_list_parse(ad_string(pass->parent->ad, ATTR_MACHINE_RESOURCES))) ==
            NULL)
        return;
    vec_foreach (presumed, &reconciler->presumed) {
        if (presumed->entry != NULL) {
            struct amounts amounts = listed_amounts(pass, resources, presumed->entry);

            add_stand_in(pass, begin_like_parent(pass, resources, &amounts), presumed->entry->name,
                         presumed->entry->submitter);
        }
    }
    if (fabs(missing) > CORES_SLACK)
        make_up_difference(pass, resources, missing, whole);
    resource_list_destroy(resources);
}

void reconciler_correct(struct reconciler *reconciler, const struct slot_corrector *corrector)
{
    vec_foreach (changed, &reconciler->changed) {
        struct slot_family *family = *changed;
        struct correction_pass pass = { reconciler, corrector, .family = family };

        family->has_changed = false;
        undo_corrections(&pass);
        if (family->parent != NO_SLOT) {
            pass.parent = &reconciler->members.items[family->parent];
            correct_family(&pass);
            arena_reset(&reconciler->arena);
        } else if (family->children.count == 0) {
            family_destroy(map_remove(&reconciler->families, family->key));
        }
    }
    reconciler->changed.count = 0;
}
