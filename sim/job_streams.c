/* job_streams.c - generated work: endless or random demand, which may come and go. */
#include <math.h>

#include "pool/attr_names.h"
#include "report/units.h"
#include "sim/workload.h"

enum {
    WIDTHS_MAX = 64
};

/* One user's jobs of one width. */
struct job_stream {
    struct job_streams *streams;
    struct virtual_timer timer;
    struct sim_job job;
    double per_second;      /* 0 for endless demand */
    uint32_t always_queued; /* for endless demand */
    int64_t from, on_s, off_s;
    double next_arrival;
    struct rng rng;
};

struct job_streams {
    struct sim_queue *queue;
    struct virtual_clock *clock;
    VEC(struct job_stream) all;
};

struct width_mix {
    size_t count;
    double cores[WIDTHS_MAX];
    double share[WIDTHS_MAX]; /* of the jobs */
    double mean_cores;
};

static struct width_mix read_widths(struct knob_reader *knobs)
{
    strvec items = config_list(knobs->config, reader_knob(knobs, KNOB_SIM_JOBS_CPUS));
    struct width_mix mix = { .count = items.count <= WIDTHS_MAX ? items.count : 0 };
    double total = 0;

    for (size_t i = 0; i < mix.count; i++) {
        char *weight = items.items[i], *width = strsep(&weight, ":");
        int64_t cores = 0;

        mix.share[i] = 1;
        if (!text_to_int(width, &cores) || cores < 1 ||
            (weight != NULL && (!text_to_real(weight, &mix.share[i]) || mix.share[i] <= 0)))
            mix.count = 0;
        mix.cores[i] = (double)cores;
        total += mix.share[i];
    }
    if (mix.count == 0)
        reader_fail(knobs, KNOB_SIM_JOBS_CPUS,
                    "expected up to 64 widths, each as CORES or CORES:WEIGHT");
    for (size_t i = 0; i < mix.count; i++) {
        mix.share[i] /= total;
        mix.mean_cores += mix.share[i] * mix.cores[i];
    }
    strvec_free(&items);
    return mix;
}

static struct job_template *add_template(const struct workload_setup *setup,
                                         struct knob_reader *knobs, const char *owner, double cores)
{
    const double size[] = { cores, cores * reader_real(knobs, KNOB_SIM_JOBS_MEMORY_PER_CPU),
                            cores * reader_real(knobs, KNOB_SIM_JOBS_DISK_PER_CPU) };
    const char *group = config_string(knobs->config, reader_knob(knobs, KNOB_SIM_JOBS_GROUP));
    struct ad_builder *ad = job_ad_begin(setup->store, group, owner);
    int64_t longest = reader_time(knobs, KNOB_SIM_JOBS_MAX_RUN_TIME);
    struct job_template *template;

    job_ad_set_size(ad, size);
    if (longest != UNSET_TIME)
        ad_set_int(ad, ATTR_MAX_RUNTIME, longest);
    reader_attributes(knobs, KNOB_SIM_JOBS_ATTRIBUTES, setup->store, ad);
    template = workload_add_template(setup, ad);
    template->run_times =
        (struct run_times){ (double)reader_time(knobs, KNOB_SIM_JOBS_RUN_TIME),
                            reader_real(knobs, KNOB_SIM_JOBS_RUN_TIME_SIGMA), (double)longest };
    return template;
}

static double draw_gap(struct job_stream *stream)
{
    return -log(1 - rng_fraction(&stream->rng)) / stream->per_second;
}

static void add_streams(struct job_streams *streams, const struct workload_setup *setup,
                        struct knob_reader *knobs)
{
    struct width_mix mix = read_widths(knobs);
    int users = (int)reader_real(knobs, KNOB_SIM_JOBS_USERS);
    double per_second = reader_real(knobs, KNOB_SIM_JOBS_PER_HOUR) / HOUR_S;
    struct job_stream stream = {
        .streams = streams,
        .job.efficiency = reader_real(knobs, KNOB_SIM_JOBS_EFFICIENCY),
        .from = reader_time(knobs, KNOB_SIM_JOBS_FROM),
        .on_s = reader_time(knobs, KNOB_SIM_JOBS_ON),
        .off_s = reader_time(knobs, KNOB_SIM_JOBS_OFF),
    };

    for (size_t i = 0; i < mix.count * (size_t)users && !knobs->failed; i++) {
        size_t width = i % mix.count, user = i / mix.count + 1;
        char *owner = users > 1 ? xasprintf("%s%zu", knobs->member, user) : xstrdup(knobs->member);
        double share = mix.share[width] / users;

        stream.job.template = add_template(setup, knobs, owner, mix.cores[width]);
        stream.rng.state = rng_next(&stream.job.template->rng);
        stream.per_second = per_second * share;
        stream.always_queued =
            (uint32_t)fmin(ceil(setup->plans->cores / mix.mean_cores * share), INT32_MAX);
        stream.next_arrival = per_second > 0 ? draw_gap(&stream) : 0;
        if (node_plans_have_room(setup->plans, stream.job.template->size))
            vec_push(&streams->all, stream);
        else if (user == 1)
            result_note(setup->result, "the %g-core jobs of %s are too large for any node",
                        mix.cores[width], knobs->member);
        free(owner);
    }
}

static bool is_on(const struct job_stream *stream, int64_t elapsed_s)
{
    int64_t since = elapsed_s - stream->from;

    if (since < 0 || stream->on_s == 0)
        return false;
    if (stream->on_s != UNSET_TIME && stream->off_s != UNSET_TIME)
        since %= stream->on_s + stream->off_s;
    return since < stream->on_s;
}

/* Jobs arrive on whole seconds, as those of a trace do. */
static void on_arrival(void *context)
{
    struct job_stream *stream = context;

    if (is_on(stream, (int64_t)stream->next_arrival))
        sim_queue_submit(stream->streams->queue, stream->job, 1);
    stream->next_arrival += draw_gap(stream);
    virtual_timer_set(stream->streams->clock, &stream->timer, floor(stream->next_arrival));
}

static void on_switch(void *context)
{
    struct job_stream *stream = context;
    struct job_streams *streams = stream->streams;
    bool turns_on = !stream->job.template->is_endless;
    int64_t lasts_s = turns_on ? stream->on_s : stream->off_s;

    if (turns_on)
        sim_queue_submit_endless(streams->queue, stream->job, stream->always_queued);
    else
        sim_queue_withdraw(streams->queue, stream->job.template);
    if (stream->on_s != UNSET_TIME && stream->off_s != 0 && lasts_s != UNSET_TIME)
        virtual_timer_set(streams->clock, &stream->timer, streams->clock->now + (double)lasts_s);
}

static void start_stream(struct job_stream *stream)
{
    bool is_endless = stream->per_second == 0;

    stream->timer =
        (struct virtual_timer){ is_endless ? on_switch : on_arrival, .context = stream };
    if (stream->on_s != 0)
        virtual_timer_set(stream->streams->clock, &stream->timer,
                          is_endless ? (double)stream->from : floor(stream->next_arrival));
}

struct job_streams *job_streams_load(const struct workload_setup *setup, struct allot_err *err)
{
    strvec names = config_list(setup->config, KNOB_SIM_WORKLOADS);
    struct knob_reader knobs = { setup->config, .err = err };
    struct job_streams *streams = xcalloc(1, sizeof(*streams));

    streams->queue = setup->queue;
    streams->clock = setup->clock;
    vec_foreach (name, &names) {
        knobs.member = *name;
        add_streams(streams, setup, &knobs);
    }
    strvec_free(&names);
    if (knobs.failed) {
        job_streams_destroy(streams);
        return NULL;
    }
    vec_foreach (stream, &streams->all)
        start_stream(stream);
    return streams;
}

void job_streams_destroy(struct job_streams *streams)
{
    if (streams != NULL)
        vec_free(&streams->all);
    free(streams);
}
