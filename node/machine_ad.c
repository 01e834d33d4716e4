/* machine_ad.c - the attributes that seldom change, which slot ads inherit and so never copy. */
#include "node/model.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

void ad_set_formula(struct ad_builder *ad, const char *name, const char *format, ...)
{
    struct buf text = { 0 };
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    if (ad_set_text(ad, name, span_of(buf_text(&text)), SYNTAX_OLD, NULL) < 0)
        ad_set_value(ad, name, value_error());
    buf_free(&text);
}

/* Knobs' defaults, then the machine's attributes, then the site's knobs. Both STARTs must hold. */
static const struct ad *merge_policy(const struct node *node, int type)
{
    const struct slot_policy *policy = settings_policy(node->settings, type);
    struct ad_key start = node->settings->keys[KEY_START];
    struct ad_builder *ad = ad_begin(node->settings->store);
    struct ad_attr of_machine;
    struct ad_attr of_site;

    for (size_t i = STANDARD_RESOURCES; i < node->resources->count; i++) {
        const struct resource *resource = &node->resources->items[i];

        ad_set_formula(ad, resource->consumption.text,
                       node->resource_attrs[i].has_devices ? "ceiling(TARGET.%s ?: 0)"
                                                           : "TARGET.%s ?: 0",
                       resource->request.text);
    }
    ad_set_all(ad, policy->defaults);
    if (node->attributes != NULL)
        ad_set_all(ad, node->attributes);
    ad_set_all(ad, policy->site);
    if (node->attributes != NULL && ad_find(node->attributes, start, &of_machine) &&
        ad_find(policy->site, start, &of_site)) {
        ad_set_attr(ad, ATTR_MACHINE_START, &of_machine);
        ad_set_attr(ad, ATTR_SITE_START, &of_site);
        ad_set_formula(ad, ATTR_START, "MachineStart && SiteStart");
    }
    return ad_finish(ad);
}

static void publish_resources(const struct node *node, const struct partition *partition,
                              struct ad_builder *ad)
{
    struct amounts of_machine = devices_online_total(node, NULL);
    struct amounts of_slot = devices_online_total(node, partition);
    struct buf name = { 0 };
    struct buf fits = { 0 };

    for (size_t i = 0; i < node->resources->count; i++) {
        const struct resource *resource = &node->resources->items[i];

        buf_truncate(&name, 0);
        buf_printf(&name, "Total%s", resource->name.text);
        ad_set_value(ad, buf_text(&name), amount_value(of_machine.of[i]));
        ad_set_value(ad, node->resource_attrs[i].total_slot, amount_value(of_slot.of[i]));
        buf_printf(&fits, "%s(TARGET.%s ?: 0) <= MY.%s", i > 0 ? " && " : "",
                   resource->request.text, resource->name.text);
        if (!partition->partitionable)
            ad_unset(ad, resource->consumption.text);
    }
    ad_set_string(ad, ATTR_MACHINE_RESOURCES, node->resource_names);
    ad_set_formula(ad, ATTR_WITHIN_RESOURCE_LIMITS, "%s", buf_text(&fits));
    buf_free(&name);
    buf_free(&fits);
}

/* Whether a job fits a partitionable slot follows from Consumption*, which is quicker to test. */
static void publish_kind(struct ad_builder *ad, const char *kind, const char *requirements)
{
    bool partitionable = strcmp(kind, "Partitionable") == 0;

    ad_set_string(ad, ATTR_SLOT_TYPE, kind);
    ad_set_bool(ad, ATTR_PARTITIONABLE_SLOT, partitionable);
    ad_set_bool(ad, ATTR_DYNAMIC_SLOT, strcmp(kind, "Dynamic") == 0);
    ad_set_formula(ad, ATTR_REQUIREMENTS, "%s%s", requirements,
                   partitionable ? "" : " && WithinResourceLimits");
}

static void build(const struct node *node, struct partition *partition)
{
    const struct ad *regular = merge_policy(node, partition->type);
    struct ad_builder *ad = ad_begin_copy(regular);
    struct buf requirements = { 0 };

    ad_set_string(ad, ATTR_MY_TYPE, ADTYPE_SLOT);
    ad_set_string(ad, ATTR_TARGET_TYPE, ADTYPE_JOB);
    ad_set_string(ad, ATTR_MACHINE, node->name);
    ad_set_string(ad, ATTR_CLAIM_PROTOCOL, "allot");
    ad_set_string(ad, ATTR_ALLOT_VERSION, PACKAGE_VERSION);
    ad_set_int(ad, ATTR_DAEMON_START_TIME, node->born_at);
    /* Tells allotd that START may now say otherwise, though its text is the same. */
    ad_set_int(ad, ATTR_POLICY_EDITION, node->policy_edition);
    ad_set_formula(ad, ATTR_CONDOR_LOAD_AVG, ATTR_LOAD_AVG);
    ad_set_int(ad, ATTR_SLOT_TYPE_ID, partition->type);
    buf_puts(&requirements, "START" /* as HTCondor spells it */);
    if (node->settings->needs_polling)
        buf_puts(&requirements, " && MY.State != \"Owner\"");
    background_publish(node, ad, &requirements);
    lifetime_publish(node, ad, &requirements);
    drain_publish(node, regular, ad);
    publish_resources(node, partition, ad);
    publish_kind(ad, partition->partitionable ? "Partitionable" : "Static",
                 buf_text(&requirements));
    partition->common = ad_finish(ad);
    if (partition->partitionable) {
        ad = ad_begin_copy(partition->common);
        publish_kind(ad, "Dynamic", buf_text(&requirements));
        ad_set_int(ad, ATTR_SLOT_ID, partition->slot.number);
        partition->common_children = ad_finish(ad);
    }
    buf_free(&requirements);
    ad_release(regular);
}

static bool are_twins(const struct partition *a, const struct partition *b)
{
    return a->type == b->type && !a->partitionable && amounts_fit(&a->total, &b->total) &&
           amounts_fit(&b->total, &a->total);
}

void machine_ads_rebuild(struct node *node)
{
    devices_review(node);
    vec_foreach (partition, &node->partitions) {
        ad_release(partition->common);
        ad_release(partition->common_children);
        if (partition > node->partitions.items && node->devices.count == 0 &&
            are_twins(partition, partition - 1))
            partition->common = ad_keep(partition[-1].common);
        else
            build(node, partition);
        devices_show(node, &partition->slot, NULL);
        vec_foreach (child, &partition->children) {
            if ((*child)->claim_state != NULL)
                devices_show(node, *child, NULL);
        }
    }
    slot_touch_all(node);
}
