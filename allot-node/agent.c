#include "allot-node/agent.h"

#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

#include "allot-node/cron.h"
#include "allot-node/run.h"
#include "base/clock.h"
#include "base/clock_step.h"
#include "base/log.h"
#include "base/process.h"
#include "config/log_knobs.h"

#define SUBSYSTEM "STARTD"

enum {
    REFRESHES_PER_WHOLE = 10,
    LAST_REPORTS_MAX_S = 60, /* what is still unreported then stays on disk for the next start */
};

int64_t agent_now(struct agent *agent)
{
    int64_t now = clock_epoch();
    int64_t step = clock_take_step(&agent->clock_offset, now, clock_steady());

    if (step != 0) {
        log_warning("the clock stepped by %+" PRId64 " s; running jobs and drains keep their times",
                    step);
        node_shift_clock(agent->node, step);
    }
    return now;
}

void agent_measure(struct agent *agent)
{
    struct machine_usage usage = host_measure(&agent->host);
    bool is_full = usage.free_disk_kb < DISK_FULL_BELOW_KB;

    node_report_machine(agent->node, usage, agent_now(agent));
    if (is_full && !agent->has_full_disk)
        log_warning("no job is taken while %s is full", agent->host.execute_dir);
    agent->has_full_disk = is_full;
    if (is_full)
        timer_start(agent->disk_timer, config_int(agent->config, KNOB_POLLING_INTERVAL));
}

static void on_disk_due(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    agent_measure(context);
    agent_settle(context);
}

static void finish(struct agent *agent)
{
    if (!agent->is_stopping)
        log_info("the node is drained, and exits");
    agent->has_finished = true;
    timer_start(agent->exit_timer, LAST_REPORTS_MAX_S);
}

void agent_settle(struct agent *agent)
{
    int64_t now = agent_now(agent);
    struct node_action action;

    while (node_next_action(agent->node, &action)) {
        if (action.kind == ACTION_EXIT)
            finish(agent);
        else
            run_obey(action.claim->context, action.kind);
    }
    session_publish(agent);
    if (node_wake_time(agent->node) == NEVER)
        evtimer_del(agent->wake_timer);
    else
        timer_start(agent->wake_timer, node_wake_time(agent->node) - now);
    if (agent->has_finished && (map_count(&agent->runs) == 0 ||
                                (agent->is_stopping && dialer_link(agent->dialer) == NULL)))
        session_leave(agent);
}

static void on_wake(evutil_socket_t fd, short what, void *context)
{
    struct agent *agent = context;

    (void)fd, (void)what;
    node_advance(agent->node, agent_now(agent));
    agent_settle(agent);
}

static void on_update(evutil_socket_t fd, short what, void *context)
{
    struct agent *agent = context;

    (void)fd, (void)what;
    agent_measure(agent);
    /* So that nothing that others have laid over an ad stays for ever. */
    if (++agent->refreshes % REFRESHES_PER_WHOLE == 0)
        session_forget_ads(agent);
    node_refresh(agent->node, agent_now(agent));
    map_foreach (entry, &agent->runs)
        run_send_update(entry->value);
    timer_start(agent->update_timer, config_int(agent->config, KNOB_UPDATE_INTERVAL));
    agent_settle(agent);
}

static void on_list_again(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    session_list_claims(context);
}

static void on_renewal_due(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    leases_renew(context);
}

static void on_exit_overdue(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    session_leave(context);
}

static const struct ad *machine_attributes(const struct agent *agent)
{
    struct ad_builder *ad = ad_begin(agent->store);

    host_describe(&agent->host, agent->config, ad);
    ad_set_all(ad, agent->inventory);
    cron_add_attributes(agent->cron, ad);
    return ad_finish(ad);
}

static void update_attributes(void *context)
{
    struct agent *agent = context;
    const struct ad *attributes = machine_attributes(agent);

    node_set_attributes(agent->node, attributes, agent_now(agent));
    ad_release(attributes);
    agent_settle(agent);
}

/* All that a config gives, which is taken whole or not at all. */
struct agent_setup {
    struct config *config;
    const struct ad *inventory;
    struct node_settings *settings;
    struct cron *cron;
};

static void setup_free(struct agent_setup *setup)
{
    cron_destroy(setup->cron);
    node_settings_destroy(setup->settings);
    ad_release(setup->inventory);
    config_destroy(setup->config);
}

static int setup_load(struct agent *agent, struct agent_setup *setup, struct allot_err *err)
{
    setup->config = config_load(agent->config_path, SUBSYSTEM, err);
    if (setup->config == NULL)
        return -1;
    setup->inventory = host_take_inventory(setup->config, agent->store, err);
    if (setup->inventory == NULL)
        return -1;
    setup->settings = node_settings_create(setup->config, agent->store, err);
    if (setup->settings == NULL)
        return -1;
    setup->cron =
        cron_create(setup->config, agent->events, agent->store, update_attributes, agent, err);
    return setup->cron != NULL ? 0 : -1;
}

/* Leaves the old one in `setup`. */
static void setup_swap(struct agent *agent, struct agent_setup *setup)
{
    struct agent_setup old = { agent->config, agent->inventory, agent->settings, agent->cron };

    agent->config = setup->config;
    agent->inventory = setup->inventory;
    agent->settings = setup->settings;
    agent->cron = setup->cron;
    *setup = old;
}

static int open_machine(struct agent *agent, struct allot_err *err)
{
    struct machine *machine = &agent->host.machine;

    if (host_open(&agent->host, agent->config, agent->name, err) < 0)
        return -1;
    agent->lock = process_lock_dir(agent->host.execute_dir, 0755, err);
    if (agent->lock < 0)
        return -1;
    machine->attributes = machine_attributes(agent);
    agent->clock_offset = (double)clock_epoch() - clock_steady();
    agent->node = node_create(agent->settings, machine, clock_epoch(), err);
    ad_release(machine->attributes);
    machine->attributes = NULL;
    return agent->node != NULL ? 0 : -1;
}

static void log_machine(const struct agent *agent)
{
    const struct host *host = &agent->host;

    log_info("%s offers %.0f cores, %.0f MB of memory and %.0f KB of disk in %s", agent->name,
             host->machine.cpus, host->machine.memory_mb, host->machine.disk_kb, host->execute_dir);
    if (host->cgroup != NULL)
        log_info("jobs get their cgroups in %s", host->cgroup);
    else
        log_warning("jobs run without a cgroup, and are held to their requests by polling: %s",
                    host->cgroup_problem);
    if (config_bool(agent->config, KNOB_ASSIGN_CPU_AFFINITY) &&
        host->machine.cpus > (double)host->machine.topology->cpu_count)
        log_warning("no job is pinned, as NUM_CPUS is more than the %zu CPUs that there are",
                    host->machine.topology->cpu_count);
}

static int start(struct agent *agent, struct allot_err *err)
{
    struct agent_setup setup = { 0 };
    int rc = setup_load(agent, &setup, err);

    setup_swap(agent, &setup);
    if (rc < 0 || log_knobs_apply(agent->config, KNOB_ALLOT_NODE_LOG, err) < 0)
        return -1;
    agent->dialer =
        dialer_create(agent->events, agent->store, agent->config, &session_handlers, agent, err);
    if (agent->dialer == NULL)
        return -1;
    agent->name = xstrdup(dialer_name(agent->dialer));
    if (open_machine(agent, err) < 0)
        return -1;
    log_machine(agent);
    runs_recover(agent);
    agent_measure(agent);
    cron_start(agent->cron, NULL);
    timer_start(agent->update_timer, config_int(agent->config, KNOB_UPDATE_INTERVAL));
    agent_settle(agent);
    return 0;
}

struct agent *agent_create(const char *config_path, struct allot_err *err)
{
    struct agent *agent = xcalloc(1, sizeof(*agent));

    agent->config_path = config_path;
    agent->lock = -1;
    agent->store = ad_store_create();
    agent->events = must_alloc(event_base_new());
    agent->wake_timer = timer_new(agent->events, on_wake, agent);
    agent->update_timer = timer_new(agent->events, on_update, agent);
    agent->disk_timer = timer_new(agent->events, on_disk_due, agent);
    agent->list_timer = timer_new(agent->events, on_list_again, agent);
    agent->renewal.timer = timer_new(agent->events, on_renewal_due, agent);
    agent->exit_timer = timer_new(agent->events, on_exit_overdue, agent);
    if (start(agent, err) == 0)
        return agent;
    agent_destroy(agent);
    return NULL;
}

void agent_destroy(struct agent *agent)
{
    struct agent_setup setup = { 0 };

    if (agent == NULL)
        return;
    agent->is_leaving = true;
    dialer_destroy(agent->dialer);
    map_foreach (entry, &agent->runs)
        run_free(entry->value);
    map_free(&agent->runs, NULL);
    session_forget_ads(agent);
    map_free(&agent->fault_pauses, free);
    node_destroy(agent->node);
    setup_swap(agent, &setup);
    setup_free(&setup);
    while (wait(NULL) > 0)
        continue; /* for shepherds to kill, and for folders to go */
    if (agent->lock >= 0) {
        rmdir(agent->host.execute_dir); /* unless something in it is still to be reported */
        close(agent->lock);
    }
    host_close(&agent->host);
    event_free(agent->wake_timer);
    event_free(agent->update_timer);
    event_free(agent->disk_timer);
    event_free(agent->list_timer);
    event_free(agent->renewal.timer);
    event_free(agent->exit_timer);
    event_base_free(agent->events);
    ad_store_destroy(agent->store);
    free(agent->name);
    free(agent);
}

static void warn_of_restart(const struct agent *agent, const struct agent_setup *next)
{
    static const char *const fixed[] = {
        KNOB_NUM_CPUS,      KNOB_MEMORY,  KNOB_RESERVED_MEMORY, KNOB_DISK,
        KNOB_RESERVED_DISK, KNOB_EXECUTE, KNOB_JOB_USER,        KNOB_NODE_CGROUP,
    };

    for (size_t i = 0; i < ARRAY_SIZE(fixed); i++) {
        const char *before = config_string(agent->config, fixed[i]);
        const char *after = config_string(next->config, fixed[i]);

        if (strcmp(before != NULL ? before : "", after != NULL ? after : "") != 0)
            log_warning("the new %s takes effect at the next start", fixed[i]);
    }
}

/* The old slots could not go on under the policies of other slot types. */
static int check_layout(const struct agent *agent, const struct agent_setup *next,
                        struct allot_err *err)
{
    if (node_settings_same_layout(agent->settings, next->settings))
        return 0;
    return err_set(err, "new slots or custom resources need a restart");
}

int agent_reload(struct agent *agent, struct allot_err *err)
{
    struct agent_setup setup = { 0 };
    int rc = -1;

    if (setup_load(agent, &setup, err) == 0 && check_layout(agent, &setup, err) == 0 &&
        log_knobs_apply(setup.config, KNOB_ALLOT_NODE_LOG, err) == 0 &&
        dialer_reload(agent->dialer, setup.config, err) == 0) {
        warn_of_restart(agent, &setup);
        setup_swap(agent, &setup);
        cron_start(agent->cron, setup.cron);
        node_reconfigure(agent->node, agent->settings, agent_now(agent));
        timer_start(agent->update_timer, config_int(agent->config, KNOB_UPDATE_INTERVAL));
        update_attributes(agent);
        rc = 0;
    }
    setup_free(&setup);
    return rc;
}

void agent_stop(struct agent *agent, bool at_once)
{
    struct drain_request request = {
        .speed = at_once || agent->is_stopping ? DRAIN_SPEED_FAST : DRAIN_SPEED_QUICK,
        .then = THEN_EXIT,
        .reason = "allot-node is stopping",
    };

    log_info("stopping: %s jobs", request.speed == DRAIN_SPEED_FAST ? "killing" : "vacating");
    agent->is_stopping = true;
    node_drain(agent->node, &request, agent_now(agent), NULL);
    agent_settle(agent);
}
