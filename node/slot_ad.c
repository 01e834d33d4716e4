/* slot_ad.c - a slot's ad: what expressions see of it, and the figures that only others read. */
#include <math.h>
#include <sys/param.h>
#include <time.h>

#include "classad/print.h"
#include "node/model.h"
#include "pool/attr_names.h"

static const char *slot_state_name(enum slot_state state)
{
    static const char *const names[] = {
        [STATE_OWNER] = "Owner",     [STATE_UNCLAIMED] = "Unclaimed",
        [STATE_CLAIMED] = "Claimed", [STATE_PREEMPTING] = "Preempting",
        [STATE_DRAINED] = "Drained",
    };

    return names[state];
}

static const char *slot_activity_name(enum slot_activity activity)
{
    static const char *const names[] = {
        [ACTIVITY_IDLE] = "Idle",         [ACTIVITY_BUSY] = "Busy",
        [ACTIVITY_RETIRING] = "Retiring", [ACTIVITY_VACATING] = "Vacating",
        [ACTIVITY_KILLING] = "Killing",
    };

    return names[activity];
}

struct value amount_value(double amount)
{
    int64_t whole = 0;

    value_to_int(value_real(amount), &whole);
    return (double)whole == amount ? value_int(whole) : value_real(amount);
}

/* To two decimals. */
static struct value load_value(double load)
{
    return value_real(fabs(round(load * 100)) / 100);
}

static const char *job_string(const struct node *node, const struct claim_state *claim_state,
                              enum node_attr name)
{
    struct ad_attr attr;

    if (ad_find(claim_state->claim.job, node->settings->keys[name], &attr) && attr.is_constant &&
        attr.constant.type == VALUE_STRING)
        return attr.constant.string;
    return NULL;
}

static const char *claim_user(const struct node *node, const struct claim_state *claim_state)
{
    const char *user = job_string(node, claim_state, KEY_USER);

    return user != NULL ? user : claim_state->submitter;
}

static void bind_value(const struct node *node, struct slot_view *out, enum node_attr attr,
                       struct value value)
{
    out->bindings[out->view.count++] = (struct ad_binding){ node->settings->keys[attr], value };
}

/* Binds nothing if there is no text. */
static void bind_string(const struct node *node, struct slot_view *out, enum node_attr attr,
                        const char *text)
{
    if (text != NULL)
        bind_value(node, out, attr, value_string(text));
}

static void bind_job(const struct node *node, const struct claim_state *claim_state,
                     struct slot_view *out)
{
    const struct node_claim *claim = &claim_state->claim;
    const char *user = claim_user(node, claim_state);

    bind_string(node, out, KEY_JOB_ID, claim_state->job_id);
    bind_string(node, out, KEY_GLOBAL_JOB_ID, job_string(node, claim_state, KEY_GLOBAL_JOB_ID));
    bind_string(node, out, KEY_REMOTE_USER, user);
    bind_string(node, out, KEY_REMOTE_OWNER, user);
    if (strcmp(user, claim_state->submitter) != 0)
        bind_string(node, out, KEY_ACCOUNTING_GROUP, claim_state->submitter);
    bind_string(node, out, KEY_REMOTE_GROUP, claim_state->group);
    bind_string(node, out, KEY_REMOTE_NEGOTIATING_GROUP, claim_state->negotiating_group);
    bind_value(node, out, KEY_REMOTE_AUTOREGROUP, value_bool(claim_state->autoregroup));
    bind_value(
        node, out, KEY_RETIREMENT_TIME_REMAINING,
        value_int(claim_is_leaving(claim_state) ? 0 : MAX(claim_state->retires_at - node->now, 0)));
    bind_string(node, out, KEY_CONCURRENCY_LIMITS, claim_state->limits);
    bind_value(node, out, KEY_JOB_START, value_int(claim->started_at));
    bind_value(node, out, KEY_TOTAL_JOB_RUN_TIME, value_int(node->now - claim->started_at));
    if (claim_state->stated_run_time > 0 && claim_state->stated_run_time <= INT32_MAX)
        bind_value(node, out, KEY_EXPECTED_END_TIME,
                   value_int(claim->started_at + claim_state->stated_run_time));
    if (claim->in_background)
        bind_value(node, out, KEY_RUNS_IN_BACKGROUND, value_bool(true));
    if (node->settings->oversubscribes)
        bind_value(node, out, KEY_OVERSUBSCRIBED, value_bool(claim->oversubscribed));
    if (claim_state->accepted_while_draining)
        bind_value(node, out, KEY_ACCEPTED_WHILE_DRAINING, value_bool(true));
    if (claim_state->measured) {
        bind_value(node, out, KEY_CPUS_USAGE, load_value(claim->usage.load));
        bind_value(node, out, KEY_MEMORY_USAGE, amount_value(claim->usage.memory_mb));
        bind_value(node, out, KEY_DISK_USAGE, amount_value(claim->usage.disk_kb));
    }
}

void slot_view_fill(const struct node *node, const struct slot *slot, const struct amounts *room,
                    struct slot_view *out)
{
    const struct partition *partition = slot->partition;
    const struct claim_state *claim_state = slot->claim_state;
    bool is_dynamic = slot != &partition->slot;
    struct amounts amounts;

    if (claim_state != NULL)
        amounts = claim_state->claim.amounts;
    else
        amounts = room != NULL ? *room : partition_on_offer(node, partition);
    out->view = (struct ad_view){
        .ad = slot->with_devices != NULL ? slot->with_devices : slot_common_ad(slot),
        .bindings = out->bindings,
    };
    for (size_t i = 0; i < node->resources->count; i++)
        out->bindings[out->view.count++] =
            (struct ad_binding){ node->resources->items[i].name, amount_value(amounts.of[i]) };
    bind_string(node, out, KEY_NAME, slot->name);
    bind_value(node, out, is_dynamic ? KEY_DSLOT_ID : KEY_SLOT_ID, value_int(slot->number));
    bind_string(node, out, KEY_STATE, slot_state_name(slot->state));
    bind_string(node, out, KEY_ACTIVITY, slot_activity_name(slot->activity));
    bind_value(node, out, KEY_ENTERED_CURRENT_STATE, value_int(slot->state_since));
    bind_value(node, out, KEY_ENTERED_CURRENT_ACTIVITY, value_int(slot->activity_since));
    bind_value(node, out, KEY_CURRENT_RANK,
               value_real(claim_state != NULL ? claim_state->rank : 0));
    bind_value(node, out, KEY_LOAD_AVG,
               load_value(claim_state != NULL && claim_state->measured
                              ? claim_state->claim.usage.load
                              : 0));
    if (claim_state != NULL)
        bind_job(node, claim_state, out);
    else if (partition->partitionable)
        bind_value(node, out, KEY_NUM_DYNAMIC_SLOTS,
                   value_int((int64_t)partition->children_in_use));
}

struct value slot_view_eval(const struct node *node, const struct slot_view *slot,
                            enum node_attr attr, const struct ad_view *job)
{
    static const struct ad_view nobody = { 0 };

    return eval_key(node->settings->evaluator, node->settings->keys[attr], &slot->view,
                    job != NULL ? job : &nobody);
}

static void publish_preemptor(const struct node *node, const struct claim_state *preemptor,
                              struct ad_builder *ad)
{
    const char *user = claim_user(node, preemptor);

    ad_set_string(ad, ATTR_PREEMPTING_USER, user);
    ad_set_string(ad, ATTR_PREEMPTING_OWNER, user);
    ad_set_string(ad, ATTR_PREEMPTING_JOB_ID, preemptor->job_id);
    ad_set_real(ad, ATTR_PREEMPTING_RANK, preemptor->rank);
    if (strcmp(user, preemptor->submitter) != 0)
        ad_set_string(ad, ATTR_PREEMPTING_ACCOUNTING_GROUP, preemptor->submitter);
    if (preemptor->limits != NULL)
        ad_set_string(ad, ATTR_PREEMPTING_CONCURRENCY_LIMITS, preemptor->limits);
}

/* Only a plain value, and none in place of the slot's own: a job must not rewrite policy. */
static void copy_from_job(const struct claim_state *claim_state, const char *name,
                          struct ad_builder *ad)
{
    struct ad_attr attr;

    if (ad_find(claim_state->claim.job, ad_key(name), &attr) && attr.is_constant &&
        !ad_has(claim_state->partition->common, name))
        ad_set_attr(ad, name, &attr);
}

static void publish_job(const struct node *node, const struct claim_state *claim_state,
                        struct ad_builder *ad)
{
    for (size_t i = 0; i < node->resources->count; i++)
        ad_set_value(ad, node->resource_attrs[i].total_slot,
                     amount_value(claim_state->claim.amounts.of[i]));
    if (claim_state->public_id != NULL)
        ad_set_string(ad, ATTR_PUBLIC_CLAIM_ID, claim_state->public_id);
    if (claim_state->preemptor != NULL)
        publish_preemptor(node, claim_state->preemptor, ad);
    vec_foreach (name, &node->settings->job_attributes)
        copy_from_job(claim_state, *name, ad);
}

/* A partitionable slot lists each of these, and each resource, for its dynamic slots. */
static const char *const child_attributes[] = {
    ATTR_NAME,
    ATTR_STATE,
    ATTR_ACTIVITY,
    ATTR_REMOTE_USER,
    ATTR_REMOTE_OWNER,
    ATTR_ACCOUNTING_GROUP,
    ATTR_CURRENT_RANK,
    ATTR_DSLOT_ID,
    ATTR_ENTERED_CURRENT_STATE,
    ATTR_RETIREMENT_TIME_REMAINING,
};

static const char *child_attribute(const struct node *node, size_t index)
{
    return index < ARRAY_SIZE(child_attributes)
               ? child_attributes[index]
               : node->resources->items[index - ARRAY_SIZE(child_attributes)].name.text;
}

static void publish_children(const struct node *node, const struct partition *partition,
                             struct ad_builder *ad)
{
    struct buf lists[ARRAY_SIZE(child_attributes) + RESOURCES_MAX] = { 0 };
    size_t count = ARRAY_SIZE(child_attributes) + node->resources->count;
    struct slot_view seen;

    vec_foreach (child, &partition->children) {
        if ((*child)->claim_state == NULL)
            continue;
        slot_view_fill(node, *child, NULL, &seen);
        for (size_t i = 0; i < count; i++) {
            struct ad_key name = ad_key(child_attribute(node, i));

            buf_puts(&lists[i], lists[i].len > 0 ? "," : "");
            value_print(&lists[i], eval_key(node->settings->evaluator, name, &seen.view, NULL),
                        SYNTAX_OLD);
        }
    }
    for (size_t i = 0; i < count; i++) {
        char *name = xasprintf("Child%s", child_attribute(node, i));

        ad_set_formula(ad, name, "{ %s }", buf_text(&lists[i]));
        buf_free(&lists[i]);
        free(name);
    }
}

static void publish_machine(const struct node *node, struct ad_builder *ad)
{
    double load = 0;

    vec_foreach (each, &node->partitions)
        load += each->load;
    ad_set_value(ad, ATTR_TOTAL_CONDOR_LOAD_AVG, load_value(load));
    ad_set_value(ad, ATTR_TOTAL_LOAD_AVG, load_value(node->measured.load));
    ad_set_int(ad, ATTR_JOB_STARTS, (int64_t)node->job_starts);
    drain_publish_outlook(node, ad);
}

static void publish_job_details(const struct node *node, const struct claim_state *claim_state,
                                struct ad_builder *ad)
{
    static const char *const copied[] = { ATTR_JOB_UNIVERSE, ATTR_EXECUTABLE_SIZE, ATTR_IMAGE_SIZE,
                                          ATTR_NICE_USER };
    struct value memory_kb = amount_value(claim_state->claim.usage.memory_mb * 1024);

    for (size_t i = 0; i < ARRAY_SIZE(copied); i++)
        copy_from_job(claim_state, copied[i], ad);
    if (claim_state->measured) {
        ad_set_value(ad, ATTR_IMAGE_SIZE, memory_kb);
        ad_set_value(ad, ATTR_RESIDENT_SET_SIZE, memory_kb);
    }
    ad_set_int(ad, ATTR_TOTAL_CLAIM_RUN_TIME, node->now - claim_state->claim.started_at);
}

/* The rest of what a startd has. */
static void publish_details(const struct node *node, const struct slot *slot, struct ad_builder *ad)
{
    const struct partition *partition = slot->partition;
    time_t local = node->now + node->measured.utc_offset_s;
    size_t slots = node->partitions.count;
    struct tm date = { 0 };

    vec_foreach (each, &node->partitions)
        slots += each->children_in_use;
    ad_set_int(ad, ATTR_TOTAL_SLOTS, (int64_t)slots);
    gmtime_r(&local, &date);
    ad_set_int(ad, ATTR_CLOCK_MIN, date.tm_hour * 60 + date.tm_min);
    ad_set_int(ad, ATTR_CLOCK_DAY, date.tm_wday);
    ad_set_bool(ad, ATTR_ACCEPTED_WHILE_DRAINING, false);
    ad_set_int(ad, ATTR_RETIREMENT_TIME_REMAINING, 0);
    if (slot->claim_state != NULL)
        publish_job_details(node, slot->claim_state, ad);
    if (slot != &partition->slot)
        ad_set_int(ad, ATTR_PARENT_SLOT_ID, partition->slot.number);
    else if (partition->partitionable)
        publish_children(node, partition, ad);
}

static void publish_partition(struct node *node, const struct partition *partition,
                              struct ad_builder *ad)
{
    unused_publish(node, partition, ad);
    if (partition->extra_limit != NULL) {
        ad_set_value(ad, ATTR_EXTRA_CPUS, amount_value(partition->extra_cpus));
        ad_set_string(ad, ATTR_EXTRA_CPUS_LIMIT, partition->extra_limit);
    }
}

const struct ad *slot_ad_make(struct node *node, const struct slot *slot)
{
    struct ad_builder *ad;
    struct slot_view seen;

    slot_view_fill(node, slot, NULL, &seen);
    ad = ad_begin_child(seen.view.ad);
    if (slot->claim_state != NULL)
        publish_job(node, slot->claim_state, ad);
    if (node->has_full_ads)
        publish_details(node, slot, ad);
    for (size_t i = 0; i < seen.view.count; i++)
        ad_set_value(ad, seen.bindings[i].key.text, seen.bindings[i].value);
    ad_set_int(ad, ATTR_MY_CURRENT_TIME, node->now);
    if (slot == &slot->partition->slot || node->has_full_ads)
        publish_machine(node, ad);
    if (slot == &slot->partition->slot)
        publish_partition(node, slot->partition, ad);
    return ad_finish(ad);
}

void slot_view_fill_whole(struct node *node, const struct slot *slot, const struct amounts *room,
                          struct slot_view *out)
{
    slot_view_fill(node, slot, room, out);
    if (node->has_full_ads) {
        ad_release(node->viewed);
        out->view.ad = node->viewed = slot_ad_make(node, slot);
    }
}
