#include "allotd/htcondor/schedd/schedds.h"

#include <event2/event.h>
#include <stdio.h>

#include "allotd/htcondor/schedd/schedd.h"
#include "allotd/htcondor/startd/claim_worklife.h"
#include "base/clock.h"
#include "base/pattern.h"
#include "pool/attr_names.h"

struct schedds {
    struct schedd_context context;
    struct map by_name;
    struct map by_queue; /* in decimal */
    uint32_t queues;     /* numbers given out; none is used twice */

    /* The significant attributes only grow, since each change has every schedd autocluster anew. */
    struct map attribute_set; /* with those that the site removes */
    uint64_t managers_edition;
};

struct queue_key {
    char text[sizeof("4294967295")];
};

static struct queue_key queue_key(uint32_t queue)
{
    struct queue_key key;

    snprintf(key.text, sizeof(key.text), "%u", queue);
    return key;
}

static struct schedd *schedd_of(const struct schedds *schedds, uint32_t queue)
{
    return map_get(&schedds->by_queue, queue_key(queue).text);
}

/* Following the Submitter ads. */

static struct schedd *enter_schedd(struct schedds *schedds, const char *name)
{
    struct map_entry *entry = map_entry(&schedds->by_name, name);

    if (entry->value == NULL) {
        entry->value = schedd_create(&schedds->context, entry->key, ++schedds->queues);
        map_put(&schedds->by_queue, queue_key(schedds->queues).text, entry->value);
    }
    return entry->value;
}

static void note_departure(struct schedds *schedds, const struct ad *ad)
{
    struct schedd *schedd = map_get(&schedds->by_name, ad_text(ad, ATTR_SCHEDD_NAME));

    if (schedd != NULL)
        schedd_note_departure(schedd, ad_text(ad, ATTR_NAME));
}

static void on_ad_change(void *context, const struct ad_change *change)
{
    struct schedds *schedds = context;
    const struct ad *ad = change->after != NULL ? change->after : change->before;

    if (change->slot != NO_SLOT || strcasecmp(ad_text(ad, ATTR_MY_TYPE), "Submitter") != 0)
        return;
    if (change->after == NULL)
        note_departure(schedds, ad);
    else if (schedds->context.htcondor->is_serving)
        schedd_note_submitter(enter_schedd(schedds, ad_text(ad, ATTR_SCHEDD_NAME)), ad,
                              change->secrets);
}

/* As the manager's job source. */

void schedds_configure(struct schedds *schedds)
{
    const struct config *config = server_config(schedds->context.htcondor->server);
    const char *regex = config_string(config, KNOB_REMOVE_SIGNIFICANT_ATTRIBUTES_REGEX);
    struct pattern *pattern = regex != NULL ? pattern_create(regex, true, NULL) : NULL;
    strvec removed = config_list(config, KNOB_REMOVE_SIGNIFICANT_ATTRIBUTES);
    struct map is_removed = { .ignore_case = true };
    struct buf text = { 0 };

    vec_foreach (name, &removed)
        map_entry(&is_removed, *name);
    map_foreach (entry, &schedds->attribute_set) {
        if (!map_has(&is_removed, entry->key) &&
            (pattern == NULL || !pattern_apply(pattern, entry->key, "", NULL)))
            buf_printf(&text, "%s%s", text.len > 0 ? "," : "", entry->key);
    }
    schedds->context.edition +=
        strcmp(buf_text(&text), buf_text(&schedds->context.attributes)) != 0;
    buf_free(&schedds->context.attributes);
    schedds->context.attributes = text;
    map_free(&is_removed, NULL);
    strvec_free(&removed);
    pattern_destroy(pattern);
}

static void learn_attributes(struct schedds *schedds)
{
    uint64_t edition;
    const strvec *names =
        manager_significant_attributes(schedds->context.htcondor->manager, &edition);

    if (edition == schedds->managers_edition)
        return;
    schedds->managers_edition = edition;
    vec_foreach (name, names)
        map_entry(&schedds->attribute_set, *name);
    schedds_configure(schedds);
}

static void gather(void *self)
{
    struct schedds *schedds = self;
    double now = clock_steady();

    learn_attributes(schedds);
    map_foreach (entry, &schedds->by_name)
        schedd_add_requests(entry->value, now);
}

static bool on_match(void *self, struct offer *offer)
{
    struct schedds *schedds = self;
    struct schedd *schedd = schedd_of(schedds, offer_match(offer)->queue);

    if (schedd != NULL && schedd_take_offer(schedd, offer))
        return true;
    manager_trigger(schedds->context.htcondor->manager);
    return false;
}

static void on_expired(void *self, struct offer *offer)
{
    pending_claims_forget(((struct schedds *)self)->context.pending, offer);
}

static void on_decided(void *self, const struct decision *decision)
{
    struct schedds *schedds = self;

    if (map_count(&schedds->by_name) == 0)
        return;
    if (decision->matches.count > 0)
        event_active(schedds->context.htcondor->tick, 0, 0); /* which delivers them */
    vec_foreach (outcome, &decision->outcomes) {
        struct schedd *schedd = outcome->matched == 0 ? schedd_of(schedds, outcome->queue) : NULL;

        if (schedd != NULL && outcome->reason != NULL && outcome->submitter != NO_SUBMITTER)
            schedd_queue_rejection(schedd, decision->submitters.items[outcome->submitter].name,
                                   outcome);
    }
}

/* Hearing of pending claims. */

static void on_can_send(void *schedds, uint32_t queue)
{
    struct schedd *schedd = schedd_of(schedds, queue);

    if (schedd != NULL)
        schedd_want_delivery(schedd);
}

static void on_recount(void *schedds, struct matched_request matched, int64_t change)
{
    struct schedd *schedd = schedd_of(schedds, matched.queue);

    if (schedd != NULL)
        schedd_recount(schedd, matched, change);
}

static void on_passed_fence(void *schedds, struct matched_request matched, const char *slot_name)
{
    struct schedd *schedd = schedd_of(schedds, matched.queue);

    if (schedd != NULL)
        schedd_note_passed_fence(schedd, matched, slot_name);
}

static bool can_stop_reuse(void *self, const struct ad *slot)
{
    const struct schedds *schedds = self;

    return !claim_worklife_is_refused(schedds->context.htcondor->claim_worklife, slot);
}

/* The clock. */

void schedds_tick(struct schedds *schedds, double now)
{
    schedds->context.htcondor->expects_news |= pending_claims_tick(schedds->context.pending, now);
    learn_attributes(schedds);
    map_foreach (entry, &schedds->by_name) {
        uint32_t queue = schedd_queue(entry->value);

        if (schedd_tick(entry->value, now))
            continue;
        pending_claims_release(schedds->context.pending, queue);
        map_remove(&schedds->by_queue, queue_key(queue).text);
        schedd_destroy(map_remove(&schedds->by_name, entry->key));
    }
}

void schedds_stand_by(struct schedds *schedds)
{
    map_foreach (entry, &schedds->by_name)
        schedd_stand_by(entry->value);
}

void schedds_reschedule(struct schedds *schedds, const char *address)
{
    schedds->context.htcondor->expects_news = true;
    map_foreach (entry, &schedds->by_name) {
        if (strstr(schedd_address(entry->value), address) != NULL)
            schedd_want_fetch(entry->value);
    }
}

/* For `why`. */

void schedds_each(const struct schedds *schedds, schedd_visitor *visit, void *context)
{
    map_foreach (entry, &schedds->by_name)
        visit(context, entry->key, schedd_address(entry->value));
}

bool schedds_find_request(const struct schedds *schedds, const char *name, const struct ad *job,
                          struct job_id *first)
{
    const struct schedd *schedd = map_get(&schedds->by_name, name);

    return schedd != NULL && schedd_find_request(schedd, job, first);
}

char *schedds_warning(const struct schedds *schedds)
{
    struct buf text = { 0 };

    map_foreach (entry, &schedds->by_name) {
        if (schedd_has_lately_passed_fence(entry->value))
            buf_printf(&text, "%s%s",
                       text.len > 0 ? ", " : "Not obeying the fence in its matches: ", entry->key);
    }
    if (text.len == 0)
        return NULL;
    buf_puts(&text, ". Such a schedd starts jobs beyond quotas, shares and held room.");
    return buf_take(&text);
}

struct schedds *schedds_create(struct htcondor *htcondor)
{
    static const struct job_source source = {
        .gather = gather,
        .matched = on_match,
        .expired = on_expired,
        .decided = on_decided,
    };
    struct schedds *schedds = xcalloc(1, sizeof(*schedds));

    schedds->context.htcondor = htcondor;
    schedds->attribute_set.ignore_case = true;
    schedds->context.pending = pending_claims_create(
        htcondor, (struct pending_claims_listener){ on_can_send, on_recount, on_passed_fence,
                                                    can_stop_reuse, schedds });
    manager_add_source(htcondor->manager, &source, schedds);
    collection_listen(htcondor->collection, on_ad_change, schedds);
    return schedds;
}

void schedds_destroy(struct schedds *schedds)
{
    pending_claims_destroy(schedds->context.pending);
    map_foreach (entry, &schedds->by_name)
        schedd_destroy(entry->value);
    map_free(&schedds->by_name, NULL);
    map_free(&schedds->by_queue, NULL);
    map_free(&schedds->attribute_set, NULL);
    buf_free(&schedds->context.attributes);
    free(schedds);
}
