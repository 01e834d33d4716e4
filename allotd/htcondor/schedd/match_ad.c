#include "allotd/htcondor/schedd/match_ad.h"

#include "pool/attr_names.h"
#include "pool/resources.h"

#define MATCH_EXPR_PREFIX "NegotiatorMatchExpr"

/* ChildClaimIds is in the order of ChildName. */
static bool add_child_id(struct evaluator *ev, const struct stored_ad *slot, const char *child,
                         struct buf *ids)
{
    struct value list = eval_attr(ev, ATTR_CHILD_NAME, slot->ad, NULL);
    size_t count = list.type == VALUE_LIST ? list_count(list.list) : 0;
    size_t index = 0;
    struct value item;

    while (index < count && !((item = eval_list_item(ev, list.list, index)).type == VALUE_STRING &&
                              strcasecmp(item.string, child) == 0))
        index++;
    list = eval_attr(ev, ATTR_CHILD_CLAIM_IDS, slot->secrets, NULL);
    if (index == count || list.type != VALUE_LIST || index >= list_count(list.list))
        return false;
    item = eval_list_item(ev, list.list, index);
    /* The startd passes over an id that no space follows. */
    if (item.type == VALUE_STRING)
        buf_printf(ids, "%s ", item.string);
    return item.type == VALUE_STRING;
}

/* The schedd checks the job against the ad, which must show the room that there will be. */
static void add_back_resources(const struct htcondor *htcondor, const struct match *match,
                               const struct ad *slot, struct ad_builder *builder)
{
    struct resource_list *list = resource_list_parse(ad_string(slot, ATTR_MACHINE_RESOURCES));
    struct amounts room;

    if (list == NULL)
        return;
    room = resources_of_slot(htcondor->evaluator, list, slot);
    for (size_t i = 0; i < match->victim_count; i++) {
        const struct stored_ad *victim =
            collector_find(htcondor->collector, "Machine", match->victims[i].slot_name);

        if (victim != NULL) {
            struct amounts freed = resources_of_slot(htcondor->evaluator, list, victim->ad);

            amounts_add(&room, &freed);
        }
    }
    for (size_t i = 0; i < list->count; i++)
        ad_set_int(builder, list->items[i].name.text, (int64_t)room.of[i]);
    resource_list_destroy(list);
}

static void add_match_exprs(const struct config *config, struct ad_builder *builder)
{
    strvec names = config_list(config, KNOB_NEGOTIATOR_MATCH_EXPRS);

    vec_foreach (name, &names) {
        const char *text = config_string(config, *name);
        char *attribute = xasprintf(
            "%s%s", text_starts_folded(*name, MATCH_EXPR_PREFIX) ? "" : MATCH_EXPR_PREFIX, *name);
        struct allot_err err;

        if (text != NULL && ad_set_text(builder, attribute, span_of(text), SYNTAX_OLD, &err) < 0)
            log_refusal("NEGOTIATOR_MATCH_EXPRS: %s", err.text);
        free(attribute);
    }
    strvec_free(&names);
}

/* The schedd passes these on to the startd, in whose ads the next cycles find them. */
static void add_charges(const struct match *match, struct ad_builder *builder)
{
    if (match->limits != NULL)
        ad_set_string(builder, ATTR_MATCHED_CONCURRENCY_LIMITS, match->limits);
    if (strcmp(match->group, ROOT_GROUP) != 0)
        ad_set_string(builder, ATTR_REMOTE_GROUP, match->group);
    ad_set_string(builder, ATTR_REMOTE_NEGOTIATING_GROUP, match->negotiating_group);
    ad_set_bool(builder, ATTR_REMOTE_AUTOREGROUP, match->autoregroup);
}

int match_message_make(const struct htcondor *htcondor, const struct offer *offer,
                       const struct stored_ad *slot, const char *claim_id,
                       const struct fence *fence, struct match_message *message,
                       struct allot_err *err)
{
    const struct match *match = offer_match(offer);
    bool merges = match->victim_count > 0 && ad_bool(slot->ad, ATTR_PARTITIONABLE_SLOT, false);
    struct ad_builder *builder;
    struct buf ids = { 0 };

    buf_printf(&ids, "%s%s", claim_id, merges ? " " : "");
    for (size_t i = 0; merges && i < match->victim_count; i++) {
        if (!add_child_id(htcondor->evaluator, slot, match->victims[i].slot_name, &ids)) {
            buf_free(&ids);
            return err_set(err, "it lists no claim id for %s", match->victims[i].slot_name);
        }
    }
    builder = ad_begin_child(slot->ad);
    if (merges)
        add_back_resources(htcondor, match, slot->ad, builder);
    /* The same for each match of a request: the schedd picks the next job itself. */
    ad_set_int(builder, ATTR_CONDOR_RESOURCE_CLUSTER,
               ad_int(offer_job(offer), ATTR_CLUSTER_ID, -1));
    ad_set_int(builder, ATTR_CONDOR_RESOURCE_PROC, ad_int(offer_job(offer), ATTR_PROC_ID, -1));
    add_charges(match, builder);
    add_match_exprs(server_config(htcondor->server), builder);
    if (fence != NULL)
        fence_add(builder, slot->ad, ad_text(offer_job(offer), ATTR_OWNER), fence);
    *message = (struct match_message){ buf_take(&ids), ad_finish(builder) };
    return 0;
}

void match_message_free(struct match_message *message)
{
    free(message->claim_ids);
    ad_release(message->ad);
}
