/* job_process.c - a run's processes: starting them, and hearing from their shepherd. */
#include <bsd/stdlib.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "allot-node/run.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "node/linux/cgroup.h"
#include "node/linux/job_command.h"
#include "node/linux/scratch.h"
#include "node/match_macros.h"
#include "pool/attr_names.h"
#include "pool/private.h"
#include "proto/job_verbs.h"

static void publish_provisions(const struct ad *slot, struct ad_builder *ad)
{
    strvec resources = text_split(ad_string(slot, ATTR_MACHINE_RESOURCES), LIST_SEPARATORS);

    vec_foreach (resource, &resources) {
        char *provisioned = xasprintf("%sProvisioned", *resource);
        char *assigned = xasprintf("Assigned%s", *resource);
        struct ad_attr attr;

        if (ad_find(slot, ad_key(*resource), &attr))
            ad_set_attr(ad, provisioned, &attr);
        if (ad_find(slot, ad_key(assigned), &attr))
            ad_set_attr(ad, assigned, &attr);
        free(provisioned);
        free(assigned);
    }
    strvec_free(&resources);
}

const struct ad *job_measurements(const struct run *run)
{
    const struct meter_reading *usage = &run->usage;
    struct node *node = run->agent->node;
    struct ad_builder *ad = ad_begin(run->agent->store);
    const struct ad *slot = node_job_slot_ad(node, run->claim);
    char *cpu_list = cpus_of_job(run->agent->host.cpus, node, run->claim);
    double cpu_seconds = usage->user_seconds + usage->system_seconds;

    ad_set_all(ad, run->of_match);
    publish_provisions(slot, ad);
    ad_set_string(ad, ATTR_ASSIGNED_CPU_LIST, cpu_list);
    if (run->claim->in_background)
        ad_set_bool(ad, ATTR_RUNS_IN_BACKGROUND, true);
    if (usage->wall_seconds > 0) {
        ad_set_real(ad, ATTR_REMOTE_USER_CPU, usage->user_seconds);
        ad_set_real(ad, ATTR_REMOTE_SYS_CPU, usage->system_seconds);
        ad_set_real(ad, ATTR_CPUS_USAGE, cpu_seconds / usage->wall_seconds);
        ad_set_int(ad, ATTR_MEMORY_USAGE, (int64_t)usage->peak_memory_mb);
        ad_set_int(ad, ATTR_RESIDENT_SET_SIZE, (int64_t)usage->peak_memory_mb * 1024);
        ad_set_int(ad, ATTR_IMAGE_SIZE, (int64_t)usage->peak_memory_mb * 1024);
        ad_set_int(ad, ATTR_DISK_USAGE, (int64_t)usage->disk_kb);
        if (run->claim->in_background)
            ad_set_real(ad, ATTR_EFFECTIVE_CPUS,
                        node_effective_cores(node, run->claim, cpu_seconds, usage->wall_seconds));
    }
    free(cpu_list);
    ad_release(slot);
    return ad_finish(ad);
}

void run_send_update(struct run *run)
{
    struct ad_builder *fields;
    const struct ad *measurements;
    struct buf body = { 0 };

    if (run->stage != RUN_RUNNING || run->started_at == 0 || !run->agent->is_listed)
        return;
    fields = run_fields(run);
    ad_set_string(fields, ATTR_SLOT, run->claim->slot_name);
    ad_set_int(fields, ATTR_START_DATE, run->started_at);
    ad_set_real(fields, ATTR_WALL_SECONDS, clock_steady() - run->launched_at);
    measurements = job_measurements(run);
    body_add_ad(&body, measurements, NULL);
    link_notify(dialer_link(run->agent->dialer), VERB_CLAIM_UPDATE,
                (struct payload){ fields, body_of(&body) });
    ad_release(measurements);
    buf_free(&body);
}

static void take_usage(struct run *run, const struct meter_reading *usage)
{
    struct agent *agent = run->agent;
    bool is_first = run->usage.wall_seconds == 0;

    run->usage = *usage;
    if (config_bool(agent->config, KNOB_OVERSUBSCRIBE))
        agent_measure(agent);
    node_report_usage(agent->node, run->claim,
                      (struct job_usage){ usage->load, usage->memory_mb, usage->disk_kb },
                      agent_now(agent));
    if (is_first)
        run_send_update(run);
}

static void remove_cgroup(const struct run *run)
{
    char *cgroup = host_claim_cgroup(&run->agent->host, run->id);

    if (cgroup != NULL) {
        cgroup_kill(cgroup);
        cgroup_remove(cgroup);
    }
    free(cgroup);
}

static void take_last_report(struct run *run, const struct shepherd_report *report)
{
    const struct launch_failure *failure = &report->failure;

    watch_close(&run->shepherd);
    if (report->news == NEWS_LOST) {
        scratch_kill_strays(run->dir);
        remove_cgroup(run);
    }
    if (report->news != NEWS_NOT_STARTED)
        run_end_reported(run, report);
    else if (failure->blames_program)
        run_end_held(run, HOLD_CANNOT_START, failure->error_number, failure->err.text);
    else
        run_end_by_node_fault(run, failure->err.text);
    run_proceed(run);
}

static void on_report(evutil_socket_t fd, short what, void *context)
{
    struct run *run = context;
    struct agent *agent = run->agent;
    struct shepherd_report report;

    (void)what;
    if (!shepherd_receive(fd, &report))
        return;
    if (report.news == NEWS_STARTED) {
        run->started_at = agent_now(agent);
        log_info("job %s started in %s", run->job_id, run->claim->slot_name);
        run_send_update(run);
    } else if (report.news == NEWS_USAGE) {
        take_usage(run, &report.usage);
    } else {
        take_last_report(run, &report);
    }
    agent_settle(agent);
}

static int write_ad(const struct run *run, const char *name, const struct ad *ad,
                    struct allot_err *err)
{
    struct ad_writer writer = { .form = FORM_LONG };
    char *path = path_join(run->dir, name);
    struct buf text = { 0 };
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    struct local_account account = run->account;
    int rc = 0;

    ad_writer_add(&writer, &text, ad, &(struct ad_selection){ .hides = attr_is_private });
    if (fd < 0 || fd_write_all(fd, buf_text(&text), text.len) < 0 ||
        fchown(fd, account.uid, account.gid) < 0)
        rc = err_sys(err, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    buf_free(&text);
    free(path);
    return rc;
}

static void record_machine_attrs(const struct run *run, const struct ad *slot, struct evaluator *ev,
                                 struct ad_builder *record)
{
    strvec names = text_split(ad_text(run->offer, ATTR_MACHINE_ATTRS), LIST_SEPARATORS);

    vec_foreach (name, &names) {
        char *attribute = xasprintf(MACHINE_ATTR_PREFIX "%s0", *name);

        ad_set_value(record, attribute, eval_attr(ev, *name, slot, NULL));
        free(attribute);
    }
    strvec_free(&names);
}

/* From here on, the run's job has its $$() macros filled in. */
static int fit_job_to_slot(struct run *run, const struct ad *slot, struct allot_err *err)
{
    struct ad_builder *record = ad_begin(run->agent->store);
    struct evaluator *ev = evaluator_create();
    const struct ad *expanded;

    evaluator_set_time(ev, clock_epoch());
    evaluator_set_seed(ev, arc4random());
    expanded = match_macros_expand(ev, run->job, slot, record, err);
    record_machine_attrs(run, slot, ev, record);
    run->of_match = ad_finish(record);
    evaluator_destroy(ev);
    if (expanded == NULL)
        return -1;
    ad_release(run->job);
    run->job = expanded;
    return 0;
}

/* What fails here is the job's fault. */
static int compose_command(struct run *run, const struct ad *slot, struct launch *launch,
                           struct allot_err *err)
{
    const char *program = ad_string(run->offer, ATTR_EXECUTABLE);
    bool is_on_node = strcmp(program, ad_text(run->job, ATTR_CMD)) == 0;

    if (fit_job_to_slot(run, slot, err) < 0)
        return -1;
    vec_push(&launch->arguments,
             path_join(launch->directory, is_on_node ? ad_text(run->job, ATTR_CMD) : program));
    if (job_arguments(run->job, &launch->arguments, err) < 0)
        return -1;
    return job_environment(run->job, slot, run->dir, &launch->environment, err);
}

/* And here the node's. */
static int start_shepherd(struct run *run, const struct ad *slot, const struct shepherd_task *task,
                          struct allot_err *err)
{
    struct cgroup_request request = {
        .cpus = run->claim->amounts.of[RESOURCE_CPUS],
        .memory_mb = run->claim->amounts.of[RESOURCE_MEMORY],
        .in_background = run->claim->in_background,
    };
    int shepherd;

    if (write_ad(run, "job.ad", run->job, err) < 0 || write_ad(run, "machine.ad", slot, err) < 0 ||
        (task->launch.cgroup != NULL && cgroup_create(task->launch.cgroup, &request, err) < 0))
        return -1;
    shepherd = shepherd_start(task, err);
    if (shepherd < 0)
        return -1;
    run->stage = RUN_RUNNING;
    run->launched_at = clock_steady();
    run->shepherd = watch_open(run->agent->events, shepherd, on_report, run);
    return 0;
}

static const struct ad *slot_with_scratch(const struct run *run, const char *scratch)
{
    const struct ad *slot = node_job_slot_ad(run->agent->node, run->claim);
    struct ad_builder *ad = ad_begin_copy(slot);

    ad_set_string(ad, ATTR_CONDOR_SCRATCH_DIR, scratch);
    ad_release(slot);
    return ad_finish(ad);
}

void job_launch(struct run *run)
{
    const struct agent *agent = run->agent;
    char *scratch = path_join(run->dir, "scratch");
    const struct ad *slot = slot_with_scratch(run, scratch);
    char *out = path_join(run->dir, "stdout");
    char *errors = path_join(run->dir, "stderr");
    char *cgroup = host_claim_cgroup(&agent->host, run->id);
    char *cpu_list = cpus_of_job(agent->host.cpus, agent->node, run->claim);
    const char *kept_errors = ad_bool(run->offer, ATTR_KEEP_STDERR, false) ? errors : NULL;
    const char *kept_out = ad_bool(run->offer, ATTR_KEEP_STDOUT, false) ? out : "/dev/null";
    struct shepherd_task task = {
        .launch = {
            .account = &run->account,
            .directory = scratch,
            .stdin_path = ad_string(run->offer, ATTR_STDIN),
            .stdout_path = kept_out,
            .stderr_path = ad_bool(run->offer, ATTR_MERGE_STDERR, false) ? kept_out : kept_errors,
            .cgroup = cgroup,
            .cpus = agent->host.cpus,
            .cpu_list = cpu_list,
            .in_background = run->claim->in_background,
        },
        .folder = run->dir,
        .memory_limit_mb = run->claim->amounts.of[RESOURCE_MEMORY],
        .measuring_interval_s = (int)config_int(agent->config, KNOB_POLLING_INTERVAL),
        .deadline = run_deadline(run),
        .ended = run_record_in_shepherd,
        .context = run,
    };
    struct allot_err err;

    if (compose_command(run, slot, &task.launch, &err) < 0) {
        run_end_held(run, HOLD_CANNOT_START, EINVAL, err.text);
    } else if (start_shepherd(run, slot, &task, &err) < 0) {
        remove_cgroup(run);
        run_end_by_node_fault(run, err.text);
    }
    ad_release(slot);
    strvec_free(&task.launch.arguments);
    strvec_free(&task.launch.environment);
    free(scratch);
    free(out);
    free(errors);
    free(cgroup);
    free(cpu_list);
}

void job_signal(struct run *run, bool kills)
{
    shepherd_signal(event_get_fd(run->shepherd), kills ? SIGKILL : job_soft_kill_signal(run->job));
}

void job_pin(struct run *run)
{
    char *cpu_list;

    if (run->stage != RUN_RUNNING)
        return;
    cpu_list = cpus_of_job(run->agent->host.cpus, run->agent->node, run->claim);
    log_debug("job %s is pinned to the CPUs %s", run->job_id, cpu_list);
    shepherd_bind(event_get_fd(run->shepherd), cpu_list);
    free(cpu_list);
    run_send_update(run);
}
