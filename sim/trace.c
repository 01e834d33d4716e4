/* trace.c - recorded work: an SWF file, or a dump of job history. */
#include <inttypes.h>
#include <math.h>

#include "base/file.h"
#include "base/map.h"
#include "classad/adfile.h"
#include "pool/attr_names.h"
#include "sim/swf.h"
#include "sim/workload.h"

enum {
    SWF_BYTES_MAX = 1 << 30,
    BAD_LINES_NAMED = 10,
};

struct trace {
    struct sim_queue *queue;
    struct virtual_clock *clock;
    struct virtual_timer timer;
    VEC(struct sim_job) jobs; /* in order of submission */
    size_t next;
};

struct trace_reader {
    const struct workload_setup *setup;
    const char *path;
    struct trace *trace;
    struct map templates; /* by all that tells one from another; NULL for one that is too large */
    size_t records;
    struct rng rng;
    double jitter_s;
};

static void note_bad(struct trace_reader *reader, const char *separator, const char *cause)
{
    if (reader->setup->result->bad_trace_lines++ < BAD_LINES_NAMED)
        result_note(reader->setup->result, "%s:%s%zu: %s", reader->path, separator, reader->records,
                    cause);
}

/* Ends `ad`. */
static void add_template(struct trace_reader *reader, const char *key, struct ad_builder *ad,
                         const double size[STANDARD_RESOURCES])
{
    struct job_template *template;

    job_ad_set_size(ad, size);
    template = workload_add_template(reader->setup, ad);
    template->is_traced = true;
    map_put(&reader->templates, key,
            node_plans_have_room(reader->setup->plans, template->size) ? template : NULL);
}

static void add_job(struct trace_reader *reader, const char *key, double submitted_s, double run_s,
                    double cpu_s_per_core)
{
    struct sim_job job = {
        .template = map_get(&reader->templates, key),
        .id.proc = (int32_t)reader->trace->jobs.count, /* for now, its place in the file */
        .submitted_at = floor(submitted_s + reader->jitter_s * rng_fraction(&reader->rng)),
        .run_s = fmax(run_s, 1),
        .efficiency = cpu_s_per_core > 0 && run_s > 0 ? fmin(cpu_s_per_core / run_s, 1) : 1,
    };

    if (job.template != NULL)
        vec_push(&reader->trace->jobs, job);
    else
        reader->setup->result->jobs_too_large++;
}

static void add_swf_job(struct trace_reader *reader, const struct swf_job *job, bool states_time)
{
    const double size[] = { job->cores, fmax(job->cores * job->memory_kb_per_core / 1024, 1), 1 };
    double stated_s = states_time ? job->requested_s : -1;
    char *group = xasprintf("g%.0f", job->group), *owner = xasprintf("u%.0f", fmax(job->user, 0));
    char *key = xasprintf("%s %s %g %g %g", group, owner, size[0], size[1], stated_s);

    if (!map_has(&reader->templates, key)) {
        struct ad_builder *ad =
            job_ad_begin(reader->setup->store, job->group < 0 ? NULL : group, owner);

        if (stated_s > 0)
            ad_set_int(ad, ATTR_MAX_RUNTIME, (int64_t)stated_s);
        add_template(reader, key, ad, size);
    }
    add_job(reader, key, job->submitted_s, job->run_s, job->cpu_s);
    free(key);
    free(group);
    free(owner);
}

static int read_swf(struct trace_reader *reader, struct allot_err *err)
{
    bool states_times = config_bool(reader->setup->config, KNOB_SIM_TRACE_STATES_RUN_TIMES);
    struct buf text = { 0 };
    int rc = file_read_text(reader->path, SWF_BYTES_MAX, &text, err);
    struct span rest = { text.data, rc == 0 ? text.len : 0 }, line;

    while (span_next_line(&rest, &line)) {
        struct allot_err cause;
        struct swf_job job;
        int found = swf_read_line(line, &job, &cause);

        reader->records++;
        if (found < 0)
            note_bad(reader, "", cause.text);
        else if (found)
            add_swf_job(reader, &job, states_times);
    }
    buf_free(&text);
    return rc;
}

static double last_run_time(const struct ad *job)
{
    double started = ad_real(job, ATTR_JOB_CURRENT_START_DATE, 0),
           ended = ad_real(job, ATTR_COMPLETION_DATE, 0);

    return started > 0 && ended >= started ? ended - started
                                           : ad_real(job, ATTR_REMOTE_WALL_CLOCK_TIME, 0);
}

/* The first job of a cluster and size stands for the rest. */
static int add_history_job(void *context, const struct ad *job, struct allot_err *err)
{
    struct trace_reader *reader = context;
    const double size[] = { fmax(ad_real(job, ATTR_REQUEST_CPUS, 1), 1),
                            fmax(ad_real(job, ATTR_REQUEST_MEMORY, 1), 1),
                            fmax(ad_real(job, ATTR_REQUEST_DISK, 1), 1) };
    double submitted_s = ad_real(job, ATTR_Q_DATE, -1), run_s = last_run_time(job);
    struct buf key = { 0 };

    (void)err;
    reader->records++;
    if (!(submitted_s >= 0 && submitted_s <= UINT32_MAX)) {
        note_bad(reader, " ad ", "the job has no QDate");
    } else if (!(run_s > 0 && run_s <= UINT32_MAX)) {
        note_bad(reader, " ad ", "the job never ran");
    } else if (!job_submitter(&key, job, "")) {
        note_bad(reader, " ad ", "the job has no Owner");
    } else {
        buf_printf(&key, " %" PRId64 " %g %g %g %g", ad_int(job, ATTR_CLUSTER_ID, 0), size[0],
                   size[1], size[2], ad_real(job, ATTR_REQUEST_GPUS, 0));
        if (!map_has(&reader->templates, key.data)) {
            struct ad_builder *ad = ad_begin_child(job);

            ad_set_int(ad, ATTR_JOB_STATUS, JOB_IDLE);
            if (!config_is_set(reader->setup->config, KNOB_SIM_POOL_ADS))
                job_ad_set_plain_requirements(ad); /* made-up nodes lack what real jobs ask for */
            add_template(reader, key.data, ad, size);
        }
        add_job(reader, key.data, submitted_s, run_s,
                (ad_real(job, ATTR_REMOTE_USER_CPU, 0) + ad_real(job, ATTR_REMOTE_SYS_CPU, 0)) /
                    size[0]);
    }
    buf_free(&key);
    return 0;
}

static int compare_submissions(const void *a, const void *b)
{
    const struct sim_job *one = a, *other = b;

    return one->submitted_at != other->submitted_at
               ? COMPARE(one->submitted_at, other->submitted_at)
               : COMPARE(one->id.proc, other->id.proc);
}

static int read_trace(struct trace *trace, const struct workload_setup *setup, const char *path,
                      struct allot_err *err)
{
    struct knob_reader knobs = { setup->config, .err = err };
    struct trace_reader reader = { .setup = setup,
                                   .path = path,
                                   .trace = trace,
                                   .rng = { setup->seed },
                                   .jitter_s = (double)reader_time(&knobs, KNOB_SIM_TRACE_JITTER) };
    const char *extension = strrchr(path, '.');
    struct sim_result *result = setup->result;
    int rc;

    if (knobs.failed)
        return -1;
    rc = extension != NULL && strcasecmp(extension, ".swf") == 0
             ? read_swf(&reader, err)
             : ad_file_read(setup->store, path, FORM_AUTO, add_history_job, &reader, err);
    map_free(&reader.templates, NULL);
    if (result->bad_trace_lines > 0)
        result_note(result, "%s: bad jobs left out: %" PRIu64, path, result->bad_trace_lines);
    if (result->jobs_too_large > 0)
        result_note(result, "%s: jobs too large for any node: %" PRIu64, path,
                    result->jobs_too_large);
    if (rc == 0 && trace->jobs.count == 0)
        return err_set(err, "%s: no job can be replayed; %s", path,
                       result->notes.count > 0 ? result->notes.items[0] : "the file has none");
    vec_sort(&trace->jobs, compare_submissions);
    for (size_t i = trace->jobs.count; i-- > 0;)
        trace->jobs.items[i].submitted_at -= trace->jobs.items[0].submitted_at;
    return rc;
}

static void submit_due(void *context)
{
    struct trace *trace = context;

    for (; trace->next < trace->jobs.count; trace->next++) {
        const struct sim_job *job = &trace->jobs.items[trace->next];

        if (job->submitted_at > trace->clock->now) {
            virtual_timer_set(trace->clock, &trace->timer, job->submitted_at);
            return;
        }
        sim_queue_submit(trace->queue, *job, 1);
    }
}

struct trace *trace_load(const struct workload_setup *setup, struct allot_err *err)
{
    const char *file = config_string(setup->config, KNOB_SIM_TRACE);
    char *path = file != NULL ? scenario_resolve(setup->scenario, file) : NULL;
    struct trace *trace = xcalloc(1, sizeof(*trace));

    trace->queue = setup->queue;
    trace->clock = setup->clock;
    trace->timer = (struct virtual_timer){ submit_due, .context = trace };
    if (path != NULL && read_trace(trace, setup, path, err) < 0) {
        trace_destroy(trace);
        trace = NULL;
    } else {
        virtual_timer_set(trace->clock, &trace->timer, 0);
    }
    free(path);
    return trace;
}

void trace_destroy(struct trace *trace)
{
    if (trace != NULL)
        vec_free(&trace->jobs);
    free(trace);
}

double trace_length(const struct trace *trace)
{
    double length = 0;

    vec_foreach (job, &trace->jobs)
        length = fmax(length, job->submitted_at + job->run_s);
    return length;
}

double trace_longest_run(const struct trace *trace)
{
    double longest = 0;

    vec_foreach (job, &trace->jobs)
        longest = fmax(longest, job->run_s);
    return longest;
}

size_t trace_job_count(const struct trace *trace)
{
    return trace->jobs.count;
}

double trace_last_submit(const struct trace *trace)
{
    return trace->jobs.count > 0 ? vec_last(&trace->jobs).submitted_at : 0;
}
