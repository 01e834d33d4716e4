#include "allotd/htcondor/priorities.h"

#include "allotd/services/accountant_service.h"
#include "base/clock.h"
#include "pool/attr_names.h"

/* Frees the items, and ends the heading. */
static enum visit_next send_list(struct wire *wire, struct ad_builder *heading, advec *items)
{
    const struct ad *ad = ad_finish(heading);

    wire_put_numbered(wire, ad, items);
    wire_end_message(wire);
    ad_release(ad);
    advec_free(items);
    return VISIT_ENDS;
}

static bool is_within(const char *name, const char *group)
{
    return strcmp(group, ROOT_GROUP) == 0 ||
           (text_starts_folded(name, group) &&
            (name[strlen(group)] == '\0' || name[strlen(group)] == '.'));
}

static const struct ad *rolled_up(const struct ad *group, const advec *groups)
{
    static const char *const sums[] = { ATTR_RESOURCES_USED, ATTR_WEIGHTED_RESOURCES_USED,
                                        ATTR_ACCUMULATED_USAGE, ATTR_WEIGHTED_ACCUMULATED_USAGE };
    struct ad_builder *builder = ad_begin_copy(group);

    for (size_t i = 0; i < ARRAY_SIZE(sums); i++) {
        double sum = 0;

        vec_foreach (other, groups) {
            if (is_within(ad_text(*other, ATTR_NAME), ad_text(group, ATTR_NAME)))
                sum += ad_real(*other, sums[i], 0);
        }
        ad_set_real(builder, sums[i], sum);
    }
    return ad_finish(builder);
}

/* Counts each group's subgroups into it. The groups come first. */
static void roll_up(advec *ads)
{
    advec groups = { 0 };

    while (groups.count < ads->count &&
           ad_bool(ads->items[groups.count], ATTR_IS_ACCOUNTING_GROUP, false))
        vec_push(&groups, ads->items[groups.count]);
    for (size_t i = 0; i < groups.count; i++)
        ads->items[i] = rolled_up(groups.items[i], &groups);
    advec_free(&groups);
}

enum visit_next handle_priorities(const struct order *order, struct allot_err *err)
{
    struct ad_builder *heading = ad_begin(order->htcondor->store);
    advec ads = { 0 };

    (void)err;
    accountant_ads(order->htcondor->accountant, &ads);
    if (order->command->rule.number == GET_PRIORITY_ROLLUP)
        roll_up(&ads);
    ad_set_int(heading, ATTR_NUM_SUBMITTORS, (int64_t)ads.count);
    ad_set_int(heading, ATTR_LAST_UPDATE, clock_epoch());
    return send_list(order->wire, heading, &ads);
}

static bool is_charged_to(const struct ad *slot, const char *submitter)
{
    const char *group = ad_string(slot, ATTR_ACCOUNTING_GROUP);

    return strcmp(group != NULL ? group : ad_text(slot, ATTR_REMOTE_USER), submitter) == 0;
}

static const struct ad *list_item(const struct ad *slot)
{
    struct ad_builder *item = ad_begin(ad_store_of(slot));
    /* The tool shows what comes before the last @. */
    char *name = xasprintf("%s@%s", ad_text(slot, ATTR_NAME), ad_text(slot, ATTR_MY_ADDRESS));

    ad_set_string(item, ATTR_NAME, name);
    ad_set_int(item, ATTR_START_TIME, ad_int(slot, ATTR_ENTERED_CURRENT_STATE, 0));
    free(name);
    return ad_finish(item);
}

enum visit_next handle_slot_list(const struct order *order, struct allot_err *err)
{
    const struct collector *collector = order->htcondor->collector;
    const char *submitter = wire_get_string(order->wire);
    size_t unseen = collector_counts(collector).slots;
    advec ads = { 0 };

    if (submitter[0] == '\0')
        return err_set(err, "GET_RESLIST names no submitter");
    for (slot_id id = 0; unseen > 0; id++) {
        const struct stored_ad *slot = collector_slot(collector, id);

        unseen -= slot != NULL;
        if (slot != NULL && is_charged_to(slot->ad, submitter))
            vec_push(&ads, list_item(slot->ad));
    }
    return send_list(order->wire, ad_begin(order->htcondor->store), &ads);
}

static struct ledger_change get_change(struct wire *wire, enum change_kind kind)
{
    struct ledger_change change = { .kind = kind, .name = "" };

    if (kind != CHANGE_RESET_ALL_USAGE)
        change.name = wire_get_string(wire);
    if (kind == CHANGE_PRIORITY || kind == CHANGE_FACTOR || kind == CHANGE_USAGE)
        change.value = wire_get_real(wire);
    else if (kind < CHANGE_RESET_USAGE)
        change.value = (double)wire_get_int(wire);
    return change;
}

enum visit_next handle_change(const struct order *order, struct allot_err *err)
{
    struct ledger_change change = get_change(order->wire, order->command->change);
    int rc;

    if (wire_is_faulty(order->wire))
        return err_set(err, "its %s is malformed", order->command->rule.name);
    rc = accountant_change(order->htcondor->accountant, &change, order->visit->peer.principal, err);
    /* Only this one has a reply. */
    if (change.kind == CHANGE_FACTOR) {
        struct ad_builder *reply = ad_begin(order->htcondor->store);

        ad_set_int(reply, ATTR_ERROR_CODE, rc < 0);
        if (rc < 0)
            ad_set_string(reply, ATTR_ERROR_STRING, err->text);
        wire_send_ad(order->wire, reply);
    }
    return rc < 0 ? VISIT_FAILED : VISIT_ENDS;
}
