#include "allotd/htcondor/startd/claim_worklife.h"

#include <event2/event.h>
#include <math.h>

#include "allotd/htcondor/startd/startd_command.h"
#include "base/clock.h"
#include "base/log.h"
#include "classad/print.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

#define PLAN_GAP_S 2.0
/* Each command has a startd send all its ads, and it acts on one within POLLING_INTERVAL, 5 s. */
#define COMMAND_GAP_S 5.0
#define RETRY_S 20.0

enum {
    LEASE_S = 120, /* renewed when half has passed */
    COMMANDS_PER_TICK = 5,
    COMMANDS_AT_ONCE = 200,
    STOP_WAIT_S = 5,
    ANY_SLOT_TYPE = -1,
};

/* A startd on which reuse is or should be ended. Times are by the steady clock. */
struct startd_worklife {
    struct claim_worklife *worklife;
    const char *address;
    char *slot_name;   /* a static or partitionable slot, whose ad stands for all */
    struct buf wanted; /* the claims to end, as an expression; empty for none */
    char *in_force;    /* as last written; NULL if the ads say that something else is */
    char *writing;     /* NULL unless a command is under way */
    double written_at;
    bool is_refused;

    /* The site's value, as its knobs are read one by one. */
    struct buf site_value;
    int64_t site_value_time; /* the DaemonLastReconfigTime that it is of; -1 until it is whole */
    VEC(int64_t) unread_types;
};

struct claim_worklife {
    const struct htcondor *htcondor;
    struct rpc_set *rpcs;
    struct map startds; /* by MyAddress, which is another after each restart */
    double planned_at;
    bool plan_is_stale;
};

static const struct ad *slot_of(const struct startd_worklife *startd)
{
    const struct stored_ad *stored =
        collector_find(startd->worklife->htcondor->collector, ADTYPE_SLOT, startd->slot_name);

    return stored != NULL && strcmp(ad_text(stored->ad, ATTR_MY_ADDRESS), startd->address) == 0
               ? stored->ad
               : NULL;
}

static int64_t reconfig_time(const struct ad *slot)
{
    return ad_int(slot, ATTR_DAEMON_LAST_RECONFIG_TIME, 0);
}

static struct startd_worklife *enter_startd(struct claim_worklife *worklife, const struct ad *slot)
{
    struct map_entry *entry = map_entry(&worklife->startds, ad_text(slot, ATTR_MY_ADDRESS));
    struct startd_worklife made = {
        .worklife = worklife, .address = entry->key, .written_at = -HUGE_VAL, .site_value_time = -1
    };

    if (entry->value == NULL) {
        made.slot_name = xstrdup(ad_text(slot, ATTR_NAME));
        made.in_force = xstrdup("");
        entry->value = xmemdup(&made, sizeof(made));
    }
    return entry->value;
}

static void startd_destroy(void *value)
{
    struct startd_worklife *startd = value;

    free(startd->slot_name);
    buf_free(&startd->wanted);
    free(startd->in_force);
    free(startd->writing);
    buf_free(&startd->site_value);
    vec_free(&startd->unread_types);
    free(startd);
}

/* Writing. */

static void on_written(void *context, const char *failure)
{
    struct startd_worklife *startd = context;

    if (failure != NULL && !startd->is_refused)
        log_refusal("cannot set CLAIM_WORKLIFE on the startd of %s, so its schedds may keep claims "
                    "that are due to others: %s",
                    startd->slot_name, failure);
    if (failure == NULL &&
        (startd->in_force == NULL || (startd->in_force[0] == '\0') != (startd->writing[0] == '\0')))
        log_info(startd->writing[0] != '\0' ? "ending claims on %s as their jobs end"
                                            : "claims on %s may be reused again",
                 startd->slot_name);
    free(failure == NULL ? startd->in_force : startd->writing);
    if (failure == NULL)
        startd->in_force = startd->writing;
    startd->writing = NULL;
    startd->is_refused = failure != NULL;
    startd->written_at = clock_steady();
}

static void send_update(void *context, struct wire *wire)
{
    const struct startd_worklife *startd = context;
    const struct ad *slot = slot_of(startd);
    struct ad_builder *update = ad_begin(startd->worklife->htcondor->store);
    struct span site_value = span_of(buf_text(&startd->site_value));
    char *override = xasprintf(
        "(time() < AllotNoReuseUntil && (%s)) =?= true ? 0 : AllotSiteWorklife", startd->writing);
    bool ends_reuse = startd->writing[0] != '\0' && slot != NULL;
    int64_t skew_s =
        ends_reuse ? ad_int(slot, ATTR_MY_CURRENT_TIME, ad_int(slot, ATTR_LAST_HEARD_FROM, 0)) -
                         ad_int(slot, ATTR_LAST_HEARD_FROM, 0)
                   : 0;

    ad_set_string(update, ATTR_COMMAND, "CA_UPDATE_MACHINE_AD");
    ad_set_text(update, ATTR_CLAIM_WORKLIFE, ends_reuse ? span_of(override) : site_value,
                SYNTAX_OLD, NULL);
    ad_set_int(update, ATTR_ALLOT_NO_REUSE_UNTIL,
               ends_reuse ? clock_epoch() + skew_s + LEASE_S : 0);
    ad_set_text(update, ATTR_ALLOT_SITE_WORKLIFE, site_value, SYNTAX_OLD, NULL);
    ad_set_int(update, ATTR_ALLOT_SITE_WORKLIFE_TIME, startd->site_value_time);
    wire_send_ad(wire, update);
    free(override);
}

static int hear_result(void *context, struct wire *wire, struct allot_err *err)
{
    const struct startd_worklife *startd = context;
    const struct ad *reply = wire_get_ad(wire, startd->worklife->htcondor->store, err);
    int rc = reply != NULL ? 1 : -1;

    if (reply != NULL && strcasecmp(ad_text(reply, ATTR_RESULT), "Success") != 0)
        rc = err_set(err, "%s %s", ad_text(reply, ATTR_RESULT), ad_text(reply, ATTR_ERROR_STRING));
    ad_release(reply);
    return rc;
}

static void command(struct startd_worklife *startd, int number, const struct rpc_handlers *handlers)
{
    struct claim_worklife *worklife = startd->worklife;
    const struct ad *slot = slot_of(startd);
    struct allot_err err = { "it has left the pool" };

    if (slot == NULL || startd_command(worklife->htcondor, worklife->rpcs, slot, number, handlers,
                                       startd, &err) < 0)
        on_written(startd, err.text);
}

static void write_worklife(struct startd_worklife *startd)
{
    static const struct rpc_handlers handlers = { send_update, hear_result, on_written };

    command(startd, CA_CMD, &handlers);
}

/* Reading the site's value: SLOT_TYPE_<n>_CLAIM_WORKLIFE for each type, and then the plain knob.
 */

static void send_knob_name(void *context, struct wire *wire)
{
    int64_t type = vec_last(&((struct startd_worklife *)context)->unread_types);
    char *name = xasprintf("SLOT_TYPE_%lld_CLAIM_WORKLIFE", (long long)type);

    wire_put_string(wire, type != ANY_SLOT_TYPE ? name : ATTR_CLAIM_WORKLIFE);
    wire_end_message(wire);
    free(name);
}

static int hear_knob(void *context, struct wire *wire, struct allot_err *err)
{
    struct startd_worklife *startd = context;
    const char *value = wire_get_string(wire);
    long long type = vec_pop(&startd->unread_types);
    bool is_set = value[0] != '\0' && !text_starts(value, "Not defined");

    if (wire_is_faulty(wire))
        return err_set(err, "its answer is cut short");
    if (is_set && expr_check(span_of(value), SYNTAX_OLD, err) < 0)
        return -1;
    if (type == ANY_SLOT_TYPE)
        buf_puts(&startd->site_value, is_set ? value : "-1");
    else if (is_set) /* some releases negate the type of a dynamic slot */
        buf_printf(&startd->site_value, "member(SlotTypeID, {%lld, %lld}) ? (%s) : ", type, -type,
                   value);
    return 1;
}

static void on_knob_read(void *context, const char *failure)
{
    static const struct rpc_handlers handlers = { send_knob_name, hear_knob, on_knob_read };
    struct startd_worklife *startd = context;

    if (failure != NULL) {
        on_written(startd, failure);
    } else if (startd->unread_types.count > 0) {
        command(startd, CONFIG_VAL, &handlers);
    } else {
        startd->site_value_time = slot_of(startd) != NULL ? reconfig_time(slot_of(startd)) : 0;
        write_worklife(startd);
    }
}

static void list_slot_types(struct startd_worklife *startd, const struct ad *slot)
{
    const struct htcondor *htcondor = startd->worklife->htcondor;
    size_t count;
    const slot_id *ids =
        collector_slots_of(htcondor->collector, ad_text(slot, ATTR_MACHINE), &count);

    vec_push(&startd->unread_types, ANY_SLOT_TYPE);
    for (size_t i = 0; i < count; i++) {
        int64_t type =
            ad_int(collector_slot(htcondor->collector, ids[i])->ad, ATTR_SLOT_TYPE_ID, -1);
        bool is_new = type >= 0;

        vec_foreach (known, &startd->unread_types)
            is_new &= *known != type;
        if (is_new)
            vec_push(&startd->unread_types, type);
    }
}

/* The ads have it if an allotd has put it there, or if the site overrides the knob itself. */
static bool find_site_value(struct startd_worklife *startd, const struct ad *slot)
{
    bool is_touched = ad_has(slot, ATTR_ALLOT_SITE_WORKLIFE);
    struct ad_attr attr;

    if ((is_touched && ad_int(slot, ATTR_ALLOT_SITE_WORKLIFE_TIME, -1) != reconfig_time(slot)) ||
        !ad_find(slot, ad_key(is_touched ? ATTR_ALLOT_SITE_WORKLIFE : ATTR_CLAIM_WORKLIFE), &attr))
        return false;
    ad_attr_print(&startd->site_value, &attr, SYNTAX_OLD);
    return true;
}

static void begin_update(struct startd_worklife *startd, const struct ad *slot)
{
    startd->writing = xstrdup(buf_text(&startd->wanted));
    startd->unread_types.count = 0;
    if (startd->site_value_time != reconfig_time(slot)) {
        startd->site_value_time = -1;
        buf_truncate(&startd->site_value, 0);
        if (!find_site_value(startd, slot))
            list_slot_types(startd, slot);
    }
    on_knob_read(startd, NULL);
}

/* Deciding. */

static bool is_as_wanted(const struct startd_worklife *startd)
{
    return startd->in_force != NULL && strcmp(startd->in_force, buf_text(&startd->wanted)) == 0;
}

static bool is_update_due(const struct startd_worklife *startd, double now)
{
    double since_s = now - startd->written_at;

    if (startd->is_refused)
        return since_s >= RETRY_S && !is_as_wanted(startd);
    if (!is_as_wanted(startd))
        return since_s >= COMMAND_GAP_S;
    return startd->wanted.len > 0 && since_s >= LEASE_S / 2.0;
}

void claim_worklife_tick(struct claim_worklife *worklife, double now)
{
    size_t begun = 0;

    if (worklife->plan_is_stale && now >= worklife->planned_at + PLAN_GAP_S) {
        worklife->plan_is_stale = false;
        manager_trigger(worklife->htcondor->manager);
    }
    map_foreach (entry, &worklife->startds) {
        struct startd_worklife *startd = entry->value;
        const struct ad *slot;

        if (startd->writing != NULL)
            continue;
        if ((slot = slot_of(startd)) == NULL ||
            (startd->wanted.len == 0 && is_as_wanted(startd) && !startd->is_refused &&
             now >= startd->written_at + COMMAND_GAP_S)) {
            startd_destroy(map_remove(&worklife->startds, entry->key));
        } else if (is_update_due(startd, now) && begun < COMMANDS_PER_TICK &&
                   rpc_set_count(worklife->rpcs) < COMMANDS_AT_ONCE) {
            begun++;
            begin_update(startd, slot);
        }
    }
}

static void want_stop(struct claim_worklife *worklife, const struct reuse_stop *stop)
{
    const struct stored_ad *stored =
        collector_find(worklife->htcondor->collector, ADTYPE_SLOT, stop->slot_name);
    struct buf *wanted;

    if (stored == NULL)
        return;
    wanted = &enter_startd(worklife, stored->ad)->wanted;
    buf_printf(wanted, "%sSlotID == %lld", wanted->len > 0 ? " || " : "",
               (long long)ad_int(stored->ad, ATTR_SLOT_ID, 1));
    if (stop->submitter != NULL) {
        buf_puts(wanted, " && (AccountingGroup ?: RemoteUser) =?= ");
        value_print(wanted, value_string(stop->submitter), SYNTAX_OLD);
    }
}

static bool is_enforcing(const struct claim_worklife *worklife)
{
    return worklife->htcondor->is_serving && worklife->htcondor->enforces_matches;
}

static void want_none(struct claim_worklife *worklife)
{
    map_foreach (entry, &worklife->startds)
        buf_truncate(&((struct startd_worklife *)entry->value)->wanted, 0);
}

/* A plan looks at every claim, so where cycles follow each other closely few of them make one. */
static void gather(void *self)
{
    struct claim_worklife *worklife = self;

    if (is_enforcing(worklife) && clock_steady() >= worklife->planned_at + PLAN_GAP_S)
        manager_plan_reuse(worklife->htcondor->manager);
}

static void on_decided(void *self, const struct decision *decision)
{
    struct claim_worklife *worklife = self;

    worklife->plan_is_stale = is_enforcing(worklife) && !decision->has_reuse_plan;
    if (worklife->plan_is_stale)
        return;
    want_none(worklife);
    worklife->planned_at = clock_steady();
    vec_foreach (stop, &decision->reuse_stops)
        want_stop(worklife, stop);
}

/* Finds what an earlier allotd has left, and startds whose own value may have changed. */
static void on_ad_change(void *context, const struct ad_change *change)
{
    struct claim_worklife *worklife = context;
    const struct ad *slot = change->after;
    struct startd_worklife *startd;
    bool is_outdated, is_orphaned;

    if (change->slot == NO_SLOT || slot == NULL || !worklife->htcondor->is_serving ||
        !ad_has(slot, ATTR_ALLOT_SITE_WORKLIFE) || ad_bool(slot, ATTR_DYNAMIC_SLOT, false))
        return;
    startd = map_get(&worklife->startds, ad_text(slot, ATTR_MY_ADDRESS));
    is_outdated = ad_int(slot, ATTR_ALLOT_SITE_WORKLIFE_TIME, -1) != reconfig_time(slot) &&
                  (startd == NULL || startd->site_value_time != reconfig_time(slot));
    /* A command that seemed to fail may have been carried out. */
    is_orphaned =
        ad_int(slot, ATTR_ALLOT_NO_REUSE_UNTIL, 0) != 0 && (startd == NULL || startd->is_refused);
    if (is_outdated || is_orphaned) {
        startd = enter_startd(worklife, slot);
        free(startd->in_force);
        startd->in_force = NULL;
    }
}

bool claim_worklife_is_refused(const struct claim_worklife *worklife, const struct ad *slot)
{
    const struct startd_worklife *startd =
        map_get(&worklife->startds, ad_text(slot, ATTR_MY_ADDRESS));

    return startd != NULL && startd->is_refused;
}

struct claim_worklife *claim_worklife_create(const struct htcondor *htcondor)
{
    static const struct job_source planner = { .gather = gather, .decided = on_decided };
    struct claim_worklife *worklife = xmalloc(sizeof(*worklife));

    *worklife = (struct claim_worklife){ htcondor, rpc_set_create(&htcondor->options),
                                         .planned_at = -HUGE_VAL };
    manager_add_source(htcondor->manager, &planner, worklife);
    collection_listen(htcondor->collection, on_ad_change, worklife);
    return worklife;
}

/* allotd's own loop has ended, and must not run again. */
static void put_all_back(struct claim_worklife *worklife)
{
    struct cedar_options options = worklife->htcondor->options;
    double deadline = clock_steady() + STOP_WAIT_S;
    struct map_entry *next = worklife->startds.first;

    options.events = must_alloc(event_base_new());
    options.preparser = NULL;
    options.routing.ccb = NULL; /* behind a broker, the lease runs out */
    options.timeout_s = STOP_WAIT_S;
    worklife->rpcs = rpc_set_create(&options);
    want_none(worklife);
    do {
        for (; next != NULL && rpc_set_count(worklife->rpcs) < COMMANDS_AT_ONCE;
             next = next->next) {
            struct startd_worklife *startd = next->value;
            bool may_be_changed = startd->writing != NULL || !is_as_wanted(startd);

            free(startd->writing);
            startd->writing = NULL;
            if (may_be_changed && slot_of(startd) != NULL)
                begin_update(startd, slot_of(startd));
        }
    } while (rpc_set_count(worklife->rpcs) > 0 && clock_steady() < deadline &&
             event_base_loop(options.events, EVLOOP_ONCE) == 0);
    rpc_set_destroy(worklife->rpcs, "allotd is stopping");
    event_base_free(options.events);
}

void claim_worklife_destroy(struct claim_worklife *worklife)
{
    rpc_set_destroy(worklife->rpcs, NULL);
    if (server_leads(worklife->htcondor->server))
        put_all_back(worklife);
    map_free(&worklife->startds, startd_destroy);
    free(worklife);
}
