#include "node/linux/job_command.h"

#include <math.h>
#include <signal.h>
#include <strings.h>

#include "base/buf.h"
#include "classad/arguments.h"
#include "node/linux/scratch.h"
#include "pool/attr_names.h"
#include "pool/device.h"

/* Libraries that would otherwise start a thread for every core of the machine. */
static const char *const thread_count_variables[] = {
    "OMP_NUM_THREADS",  "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",   "NUMEXPR_NUM_THREADS",
    "ROOT_MAX_THREADS", "GOMAXPROCS",           "JULIA_NUM_THREADS", "PYTHON_CPU_COUNT",
};

/* HTCondor has each list under two names: a new one with quoting, and an old one without. */
static int add_list(const struct ad *job, const char *name, const char *old_name,
                    const char *old_separators, strvec *words, struct allot_err *err)
{
    const char *text = ad_string(job, name);
    const char *old_text = ad_string(job, old_name);
    size_t first = words->count;
    struct span word;

    if (text != NULL && !arguments_split(text, words))
        return err_set(err, "a quote in the job's %s never closes", name);
    if (words->count == first && old_text != NULL) {
        for (struct span rest = span_of(old_text); span_next_word(&rest, old_separators, &word);)
            vec_push(words, span_dup(word));
    }
    return 0;
}

int job_arguments(const struct ad *job, strvec *words, struct allot_err *err)
{
    return add_list(job, ATTR_ARGUMENTS, ATTR_ARGS, " \t\r\n", words, err);
}

/* Takes over `variable`, which gives way to one of the same name unless `overrides`. */
static void put(strvec *variables, char *variable, bool overrides)
{
    size_t name_len = strcspn(variable, "=") + 1;

    vec_foreach (known, variables) {
        if (strncmp(*known, variable, name_len) == 0) {
            free(overrides ? *known : variable);
            *known = overrides ? variable : *known;
            return;
        }
    }
    vec_push(variables, variable);
}

/* CUDA wants "0" for HTCondor's "CUDA0", and in a list only whole UUIDs. */
static void put_visible_gpus(const struct ad *slot, const strvec *ids, strvec *variables)
{
    struct buf list = { 0 };

    vec_foreach (id, ids) {
        char *attribute = device_attribute(ATTR_GPUS, span_of(*id));
        const char *uuid =
            device_property_text(device_properties(slot, attribute), ATTR_DEVICE_UUID);

        buf_puts(&list, list.len > 0 ? "," : "");
        if (uuid != NULL && text_starts(*id, "GPU-"))
            buf_printf(&list, "GPU-%s", uuid);
        else
            buf_puts(&list, *id + (text_starts(*id, "CUDA") ? strlen("CUDA") : 0));
        free(attribute);
    }
    put(variables, xasprintf("CUDA_VISIBLE_DEVICES=%s", buf_text(&list)), true);
    put(variables, xasprintf("NVIDIA_VISIBLE_DEVICES=%s", list.len > 0 ? list.data : "none"), true);
    buf_free(&list);
}

static void put_devices(const struct ad *slot, strvec *variables)
{
    struct resource_list *resources = resource_list_parse(ad_string(slot, ATTR_MACHINE_RESOURCES));

    for (size_t i = STANDARD_RESOURCES; i < resources->count; i++) {
        const struct resource *resource = &resources->items[i];
        strvec ids = device_ids_online(slot, resource);
        struct buf list = { 0 };

        vec_foreach (id, &ids)
            buf_printf(&list, "%s%s", list.len > 0 ? "," : "", *id);
        if (ids.count > 0)
            put(variables, xasprintf("_CONDOR_%s=%s", resource->assigned.text, list.data), true);
        /* A job that asked for none must see none. */
        if (strcasecmp(resource->name.text, ATTR_GPUS) == 0 &&
            (ad_has(slot, ATTR_AVAILABLE_GPUS) ||
             (ad_real(slot, ATTR_TOTAL_GPUS, 0) > 0 && ad_real(slot, ATTR_GPUS, 0) == 0)))
            put_visible_gpus(slot, &ids, variables);
        buf_free(&list);
        strvec_free(&ids);
    }
    resource_list_destroy(resources);
}

int job_environment(const struct ad *job, const struct ad *slot, const char *claim_dir,
                    strvec *variables, struct allot_err *err)
{
    static const char *const temporary[] = { "HOME", "TMPDIR", "TMP", "TEMP" };
    const char *name = ad_string(slot, ATTR_NAME);
    bool in_background = ad_bool(slot, ATTR_RUNS_IN_BACKGROUND, false);
    double threads = ceil(ad_real(slot, in_background ? ATTR_TOTAL_CPUS : ATTR_CPUS, 1));

    if (add_list(job, ATTR_ENVIRONMENT, ATTR_ENV, ";", variables, err) < 0)
        return -1;
    put(variables, xstrdup("PATH=/usr/local/bin:/usr/bin:/bin"), false);
    for (size_t i = 0; i < ARRAY_SIZE(temporary); i++)
        put(variables, xasprintf("%s=%s/scratch", temporary[i], claim_dir), false);
    for (size_t i = 0; i < ARRAY_SIZE(thread_count_variables); i++)
        put(variables, xasprintf("%s=%.0f", thread_count_variables[i], threads), false);
    put(variables, xstrdup("BATCH_SYSTEM=Allot"), true);
    put(variables, xasprintf(SCRATCH_VARIABLE "=%s/scratch", claim_dir), true);
    put(variables, xasprintf("_CONDOR_JOB_AD=%s/job.ad", claim_dir), true);
    put(variables, xasprintf("_CONDOR_MACHINE_AD=%s/machine.ad", claim_dir), true);
    put(variables, xasprintf("_CONDOR_SLOT=%.*s", (int)strcspn(name, "@"), name), true);
    put_devices(slot, variables);
    return 0;
}

int job_soft_kill_signal(const struct ad *job)
{
    const char *name = ad_string(job, ATTR_KILL_SIG);
    int64_t number = ad_int(job, ATTR_KILL_SIG, 0);

    if (name != NULL && text_starts_folded(name, "SIG"))
        name += strlen("SIG");
    for (int known = 1; known < NSIG; known++) {
        const char *known_name = sigabbrev_np(known);

        if (known == number ||
            (name != NULL && known_name != NULL && strcasecmp(name, known_name) == 0))
            return known;
    }
    return SIGTERM;
}
