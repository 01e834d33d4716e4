/* devices.c - custom resources whose parts have names, such as GPUs. Each has one holder. */
#include <math.h>
#include <strings.h>

#include "classad/print.h"
#include "node/model.h"
#include "pool/attr_names.h"
#include "pool/device.h"

void devices_add(struct node *node, size_t resource, struct span id)
{
    vec_push(&node->devices,
             (struct device){
                 .resource = resource,
                 .id = span_dup(id),
                 .attribute = device_attribute(node->resources->items[resource].name.text, id),
             });
    node->resource_attrs[resource].has_devices = true;
}

static bool meets(const struct node *node, const struct device *device,
                  const struct device_condition *condition)
{
    const struct ad *site = settings_policy(node->settings, condition->type)->site;
    const struct ad_view machine = { .ad = ad_has(site, device->attribute) ? site
                                                                           : node->attributes };
    const struct term *term = expr_term(condition->expr);

    if (term->kind == TERM_LITERAL && term->literal.type == VALUE_STRING)
        return strcasecmp(term->literal.string, device->id) == 0;
    return value_is_true(eval_in_record(node->settings->evaluator, term,
                                        device_properties(machine.ad, device->attribute), &machine,
                                        NULL));
}

/* Returns how many more the partition needs. `condition` may be NULL. */
static double hand_out(struct node *node, const struct partition *partition, size_t resource,
                       const struct device_condition *condition)
{
    double wanted = partition->total.of[resource];

    vec_foreach (device, &node->devices)
        wanted -= device->resource == resource && device->partition == partition;
    vec_foreach (device, &node->devices) {
        if (device->resource == resource && device->partition == NULL && wanted >= 1 &&
            (condition == NULL || meets(node, device, condition))) {
            device->partition = partition;
            wanted--;
        }
    }
    return wanted;
}

int devices_meet_conditions(struct node *node, struct allot_err *err)
{
    vec_foreach (condition, &node->settings->device_conditions) {
        vec_foreach (partition, &node->partitions) {
            if (partition->type == condition->type &&
                hand_out(node, partition, condition->resource, condition) >= 1)
                return err_set(err, "SLOT_TYPE_%d: too few %s are left for %s that meet %s",
                               partition->type,
                               node->resources->items[condition->resource].name.text,
                               partition->slot.name, expr_source(condition->expr));
        }
    }
    return 0;
}

void devices_distribute(struct node *node)
{
    vec_foreach (partition, &node->partitions) {
        for (size_t i = STANDARD_RESOURCES; i < node->resources->count; i++)
            hand_out(node, partition, i, NULL);
    }
}

void devices_review(struct node *node)
{
    vec_foreach (device, &node->devices) {
        const char *offline = node->resources->items[device->resource].offline.text;
        int type = device->partition != NULL ? device->partition->type : 0;

        device->is_offline =
            list_has_word(ad_text(node->attributes, offline), device->id) ||
            list_has_word(ad_text(settings_policy(node->settings, type)->site, offline),
                          device->id);
    }
}

struct amounts devices_online_total(const struct node *node, const struct partition *partition)
{
    struct amounts total = partition != NULL ? partition->total : node->total;

    vec_foreach (device, &node->devices) {
        if (device->is_offline && (partition == NULL || device->partition == partition))
            total.of[device->resource]--;
    }
    return total;
}

void devices_round_up(const struct node *node, struct amounts *amounts)
{
    for (size_t i = STANDARD_RESOURCES; i < node->resources->count; i++) {
        if (node->resource_attrs[i].has_devices)
            amounts->of[i] = ceil(amounts->of[i]);
    }
}

/* Whether a job could be promised it. `offer` may be NULL, for one that evicts nobody. */
static bool is_on_offer(const struct device *device, const struct job_offer *offer)
{
    bool is_free = device->holder == NULL;

    for (size_t i = 0; offer != NULL && i < offer->victim_count; i++)
        is_free |= device->holder == claim_state_of(offer->victims[i]);
    return is_free && device->next_holder == NULL && !device->is_offline;
}

int devices_promise(struct node *node, const struct job_offer *offer,
                    const struct claim_state *claim_state, const struct ad_view *slot,
                    struct allot_err *err)
{
    const struct partition *partition = claim_state->partition;
    const struct amounts *asked = &claim_state->claim.amounts;
    const struct ad_view job = { .ad = offer->job };
    struct amounts wanted = *asked;

    for (int are_held = 1; are_held >= 0; are_held--) {
        vec_foreach (device, &node->devices) {
            if (device->partition != partition || wanted.of[device->resource] < 1 ||
                (device->holder != NULL) != are_held || !is_on_offer(device, offer))
                continue;
            /* A static slot is taken whole. */
            if (!partition->partitionable ||
                device_suits(node->settings->evaluator, &node->resources->items[device->resource],
                             device_properties(slot->ad, device->attribute), slot, &job)) {
                device->next_holder = claim_state;
                wanted.of[device->resource]--;
            }
        }
    }
    for (size_t i = STANDARD_RESOURCES; i < node->resources->count; i++) {
        if (node->resource_attrs[i].has_devices && wanted.of[i] >= 1) {
            devices_release(node, claim_state);
            return err_set(err, "the job needs %.15g %s, and %.15g that suit it are free",
                           asked->of[i], node->resources->items[i].name.text,
                           asked->of[i] - wanted.of[i]);
        }
    }
    return 0;
}

void devices_assign(struct node *node, const struct claim_state *claim_state)
{
    vec_foreach (device, &node->devices) {
        if (device->next_holder == claim_state) {
            device->holder = claim_state;
            device->next_holder = NULL;
        }
    }
}

void devices_release(struct node *node, const struct claim_state *claim_state)
{
    vec_foreach (device, &node->devices) {
        if (device->holder == claim_state)
            device->holder = NULL;
        if (device->next_holder == claim_state)
            device->next_holder = NULL;
    }
}

/* What one slot's ad is to say of one resource. */
struct device_lists {
    struct buf assigned;
    struct buf offline;
    struct buf available;
    VEC(const struct term *) properties; /* of each that is assigned */
};

static void append(struct buf *list, const char *item)
{
    buf_printf(list, "%s%s", list->len > 0 ? "," : "", item);
}

/* The expression of a device's property, or "" if it lacks it. The caller frees it. */
static char *print_property(const struct term *properties, const struct ad_name *name)
{
    const struct term *property = device_property(properties, name->key);
    struct buf text = { 0 };

    if (property != NULL)
        term_print(&text, property, SYNTAX_OLD);
    return buf_take(&text);
}

/* A property on which all of a slot's devices agree is also the slot's, as GPUs_Capability. */
static void publish_common_properties(const struct resource *resource,
                                      const struct device_lists *lists, struct ad_builder *ad)
{
    const struct term *first = lists->properties.items[0];

    for (size_t i = 0; first->kind == TERM_RECORD && i < first->count; i++) {
        const struct ad_name *name = first->operands[i].name;
        char *attribute = xasprintf("%s_%s", resource->name.text, name->spelling);
        char *text = print_property(first, name);
        bool is_common = !ad_key_equals(name->key, ad_key(ATTR_ID));

        for (size_t other = 1; is_common && other < lists->properties.count; other++) {
            char *its = print_property(lists->properties.items[other], name);

            is_common = strcmp(its, text) == 0;
            free(its);
        }
        if (is_common)
            ad_set_formula(ad, attribute, "%s", text);
        free(text);
        free(attribute);
    }
}

static void publish_lists(const struct resource *resource, struct device_lists *lists,
                          struct ad_builder *ad)
{
    ad_set_formula(ad, resource->available.text, "{ %s }", buf_text(&lists->available));
    ad_unset(ad, resource->offline.text);
    if (lists->offline.len > 0)
        ad_set_string(ad, resource->offline.text, buf_text(&lists->offline));
    if (lists->properties.count > 0) {
        ad_set_string(ad, resource->assigned.text, buf_text(&lists->assigned));
        publish_common_properties(resource, lists, ad);
    }
    buf_free(&lists->assigned);
    buf_free(&lists->offline);
    buf_free(&lists->available);
    vec_free(&lists->properties);
}

/* As in HTCondor, a partitionable slot has all of its own as assigned, in use or not. */
static const struct ad *ad_with_devices(const struct node *node, const struct slot *slot,
                                        const struct job_offer *offer)
{
    const struct claim_state *holder = offer == NULL ? slot->claim_state : NULL;
    const struct ad *common = slot_common_ad(slot);
    bool is_dynamic = slot != &slot->partition->slot;
    struct device_lists lists[RESOURCES_MAX] = { 0 };
    struct ad_builder *ad = ad_begin_copy(common);

    vec_foreach (device, &node->devices) {
        struct device_lists *its = &lists[device->resource];

        if (device->partition != slot->partition || (is_dynamic && device->holder != holder))
            continue;
        append(&its->assigned, device->id);
        vec_push(&its->properties, device_properties(common, device->attribute));
        if (device->is_offline)
            append(&its->offline, device->id);
        if (holder != NULL ? device->holder == holder : is_on_offer(device, offer))
            append(&its->available, device->attribute);
    }
    for (size_t i = STANDARD_RESOURCES; i < node->resources->count; i++) {
        if (node->resource_attrs[i].has_devices)
            publish_lists(&node->resources->items[i], &lists[i], ad);
    }
    return ad_finish(ad);
}

void devices_show(const struct node *node, struct slot *slot, const struct job_offer *offer)
{
    if (node->devices.count == 0)
        return;
    ad_release(slot->with_devices);
    slot->with_devices = ad_with_devices(node, slot, offer);
}

struct gpu_count node_count_gpus(const struct node *node)
{
    struct gpu_count count = { 0 };

    for (size_t i = STANDARD_RESOURCES; i < node->resources->count; i++) {
        if (strcasecmp(node->resources->items[i].name.text, ATTR_GPUS) != 0)
            continue;
        count.online = devices_online_total(node, NULL).of[i];
        vec_foreach (claim_state, &node->claims)
            count.claimed +=
                claim_has_started(*claim_state) ? (*claim_state)->claim.amounts.of[i] : 0;
    }
    return count;
}
