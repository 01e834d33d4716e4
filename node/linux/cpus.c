#include "node/linux/cpus.h"

#include <hwloc.h>

struct cpus {
    hwloc_topology_t hwloc;
    struct topology topology;
    size_t *domain_of;
};

/* Another batch system may have bound the agent to its share of the machine. */
static int keep_to_own_binding(hwloc_topology_t hwloc)
{
    hwloc_bitmap_t bound = must_alloc(hwloc_bitmap_alloc());
    int rc = hwloc_get_cpubind(hwloc, bound, HWLOC_CPUBIND_PROCESS);

    if (rc == 0)
        rc = hwloc_topology_restrict(hwloc, bound, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
    hwloc_bitmap_free(bound);
    return rc;
}

/* The first that has the CPU: some machines have two kinds of memory beside the same CPUs. */
static size_t domain_holding(hwloc_topology_t hwloc, const struct hwloc_obj *cpu)
{
    hwloc_obj_t domain = NULL;

    while ((domain = hwloc_get_next_obj_by_type(hwloc, HWLOC_OBJ_NUMANODE, domain)) != NULL) {
        if (hwloc_bitmap_isset(domain->cpuset, cpu->os_index))
            return domain->logical_index;
    }
    return 0;
}

static hwloc_obj_t cpu_at(const struct cpus *cpus, size_t index)
{
    return hwloc_get_obj_by_type(cpus->hwloc, HWLOC_OBJ_PU, (unsigned)index);
}

struct cpus *cpus_discover(struct allot_err *err)
{
    struct cpus *cpus = xcalloc(1, sizeof(*cpus));
    struct topology *topology = &cpus->topology;

    /* Its plug-ins look for devices, and would load megabytes of GPU and XML libraries. */
    setenv("HWLOC_PLUGINS_PATH", "", 0);
    if (hwloc_topology_init(&cpus->hwloc) < 0 || hwloc_topology_load(cpus->hwloc) < 0 ||
        keep_to_own_binding(cpus->hwloc) < 0) {
        err_sys(err, "cannot find this machine's CPUs");
        cpus_destroy(cpus);
        return NULL;
    }
    topology->cpu_count = (size_t)hwloc_get_nbobjs_by_type(cpus->hwloc, HWLOC_OBJ_PU);
    topology->domain_count = (size_t)hwloc_get_nbobjs_by_type(cpus->hwloc, HWLOC_OBJ_NUMANODE);
    topology->domain_of = cpus->domain_of = xcalloc(topology->cpu_count, sizeof(size_t));
    for (size_t i = 0; i < topology->cpu_count; i++)
        cpus->domain_of[i] = domain_holding(cpus->hwloc, cpu_at(cpus, i));
    return cpus;
}

void cpus_destroy(struct cpus *cpus)
{
    if (cpus == NULL)
        return;
    if (cpus->hwloc != NULL)
        hwloc_topology_destroy(cpus->hwloc);
    free(cpus->domain_of);
    free(cpus);
}

const struct topology *cpus_topology(const struct cpus *cpus)
{
    return &cpus->topology;
}

size_t cpus_physical_cores(const struct cpus *cpus)
{
    int depth = hwloc_get_type_or_below_depth(cpus->hwloc, HWLOC_OBJ_CORE);

    return hwloc_get_nbobjs_by_depth(cpus->hwloc, depth);
}

char *cpus_of_job(const struct cpus *cpus, const struct node *node, const struct node_claim *claim)
{
    hwloc_bitmap_t set = must_alloc(hwloc_bitmap_alloc());
    char *list = NULL;

    for (size_t i = 0; i < cpus->topology.cpu_count; i++) {
        if (node_job_may_use_cpu(node, claim, i))
            hwloc_bitmap_set(set, cpu_at(cpus, i)->os_index);
    }
    hwloc_bitmap_list_asprintf(&list, set);
    hwloc_bitmap_free(set);
    return must_alloc(list);
}

void cpus_bind(const struct cpus *cpus, pid_t pid, const char *list)
{
    hwloc_bitmap_t set = must_alloc(hwloc_bitmap_alloc());

    if (hwloc_bitmap_list_sscanf(set, list) == 0)
        hwloc_set_proc_cpubind(cpus->hwloc, pid, set, HWLOC_CPUBIND_PROCESS);
    hwloc_bitmap_free(set);
}
