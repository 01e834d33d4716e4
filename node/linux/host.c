#include "node/linux/host.h"

#include <math.h>
#include <strings.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "node/linux/cgroup.h"
#include "node/linux/cpu_features.h"
#include "node/linux/procs.h"
#include "node/linux/scratch.h"
#include "node/linux/slot_users.h"
#include "node/match_macros.h"
#include "pool/attr_names.h"

/* Returns the limits around the place where jobs will run. */
static struct cgroup_limits open_cgroup(struct host *host, const struct config *config)
{
    const char *named = config_string(config, KNOB_NODE_CGROUP);
    bool is_off = named != NULL && strcasecmp(named, "none") == 0;
    char *dir = named != NULL && !is_off ? xstrdup(named) : cgroup_of_self();
    struct cgroup_limits limits = cgroup_limits_around(dir);
    struct allot_err why_not;

    if (is_off)
        err_set(&why_not, "NODE_CGROUP is none");
    else if (dir == NULL)
        err_set(&why_not, "this machine has no cgroup v2");
    else if (cgroup_take_over(dir, named != NULL, &why_not) == 0)
        host->cgroup = dir;
    if (host->cgroup == NULL) {
        host->cgroup_problem = xstrdup(why_not.text);
        free(dir);
    }
    return limits;
}

static int find_resources(struct host *host, const struct config *config,
                          struct cgroup_limits limits, struct allot_err *err)
{
    struct machine *machine = &host->machine;
    size_t cores = config_bool(config, KNOB_COUNT_HYPERTHREAD_CPUS)
                       ? machine->topology->cpu_count
                       : cpus_physical_cores(host->cpus);
    double memory_mb = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / (1 << 20);

    host->detected_cpus = fmin((double)cores, limits.cpus);
    host->detected_memory_mb = fmin(floor(memory_mb), limits.memory_mb);
    machine->cpus = host->detected_cpus;
    machine->memory_mb = host->detected_memory_mb;
    machine->disk_kb = floor(scratch_free_kb(host->execute_dir));
    return machine_apply_knobs(machine, config, err);
}

int host_open(struct host *host, const struct config *config, const char *name,
              struct allot_err *err)
{
    struct cgroup_limits limits;
    struct allot_err cause;

    if (job_account_find(config_string(config, KNOB_JOB_USER), &host->account, &cause) < 0)
        return config_fail(config, KNOB_JOB_USER, err, "%s", cause.text);
    if (slot_users_check(config, err) < 0)
        return -1;
    host->cpu_info = cpu_features_read();
    host->cpus = cpus_discover(err);
    if (host->cpus == NULL)
        return -1;
    host->execute_dir = scratch_open_base(config, name, host->account, err);
    if (host->execute_dir == NULL)
        return -1;
    limits = open_cgroup(host, config);
    host->machine = (struct machine){
        .name = name,
        .topology = cpus_topology(host->cpus),
        .lacks_cpu_weights = host->cgroup == NULL,
        .has_full_ads = true,
    };
    return find_resources(host, config, limits, err);
}

void host_close(struct host *host)
{
    cpus_destroy(host->cpus);
    free(host->cpu_info);
    free(host->execute_dir);
    free(host->cgroup);
    free(host->cgroup_problem);
}

static void describe_kernel(struct ad_builder *ad)
{
    struct utsname names = { 0 };

    uname(&names);
    ad_set_string(ad, ATTR_UTSNAME_SYSNAME, names.sysname);
    ad_set_string(ad, ATTR_UTSNAME_NODENAME, names.nodename);
    ad_set_string(ad, ATTR_UTSNAME_RELEASE, names.release);
    ad_set_string(ad, ATTR_UTSNAME_VERSION, names.version);
    ad_set_string(ad, ATTR_UTSNAME_MACHINE, names.machine);
}

void host_describe(const struct host *host, const struct config *config, struct ad_builder *ad)
{
    static const struct {
        const char *attribute;
        const char *knob;
        bool is_number;
    } facts[] = {
        { ATTR_ARCH, "ARCH", false },
        { ATTR_OPSYS, "OPSYS", false },
        { ATTR_OPSYS_LEGACY, "OPSYS", false },
        { ATTR_OPSYS_AND_VER, "OPSYSANDVER", false },
        { ATTR_OPSYS_NAME, "OPSYSNAME", false },
        { ATTR_OPSYS_SHORT_NAME, "OPSYSSHORTNAME", false },
        { ATTR_OPSYS_LONG_NAME, "OPSYSLONGNAME", false },
        { ATTR_OPSYS_MAJOR_VER, "OPSYSMAJORVER", true },
        { ATTR_OPSYS_VER, "OPSYSVER", true },
        { ATTR_UID_DOMAIN, KNOB_UID_DOMAIN, false },
        { ATTR_FILE_SYSTEM_DOMAIN, KNOB_FILESYSTEM_DOMAIN, false },
    };

    for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
        const char *text = config_string(config, facts[i].knob);
        int64_t number;

        if (text != NULL && facts[i].is_number && text_to_int(text, &number))
            ad_set_int(ad, facts[i].attribute, number);
        else if (text != NULL)
            ad_set_string(ad, facts[i].attribute, text);
    }
    describe_kernel(ad);
    cpu_features_describe(host->cpu_info, ad);
    ad_set_string(ad, ATTR_CONDOR_SCRATCH_DIR, SCRATCH_PLACEHOLDER);
    ad_set_int(ad, ATTR_DETECTED_CPUS, (int64_t)host->detected_cpus);
    ad_set_int(ad, ATTR_DETECTED_MEMORY, (int64_t)host->detected_memory_mb);
    ad_set_int(ad, ATTR_NUMA_DOMAINS, (int64_t)host->machine.topology->domain_count);
    ad_set_bool(ad, ATTR_HAS_FILE_TRANSFER, true);
    ad_set_bool(ad, ATTR_HAS_CGROUP, host->cgroup != NULL);
    if (host->cgroup == NULL)
        ad_set_string(ad, ATTR_CGROUP_PROBLEM, host->cgroup_problem);
}

struct machine_usage host_measure(const struct host *host)
{
    struct machine_usage usage = {
        .free_memory_mb = procs_available_memory_mb(),
        .free_disk_kb = scratch_free_kb(host->execute_dir),
    };
    time_t now = time(NULL);
    struct tm date = { 0 };

    localtime_r(&now, &date);
    usage.utc_offset_s = date.tm_gmtoff;
    getloadavg(&usage.load, 1);
    return usage;
}

char *host_claim_dir(const struct host *host, const char *claim)
{
    return path_join(host->execute_dir, claim);
}

char *host_claim_cgroup(const struct host *host, const char *claim)
{
    return host->cgroup != NULL ? xasprintf("%s/%s@%s", host->cgroup, host->machine.name, claim)
                                : NULL;
}

size_t host_kill_leftovers(const struct host *host)
{
    size_t found = scratch_kill_strays(host->execute_dir);

    if (host->cgroup != NULL) {
        char *prefix = xasprintf("%s@", host->machine.name);

        cgroup_sweep(host->cgroup, prefix);
        free(prefix);
    }
    return found;
}
