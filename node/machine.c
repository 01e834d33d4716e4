/* machine.c - how much of a machine is offered. */
#include "node/node.h"

static double configured_or(const struct config *config, const char *knob, double detected)
{
    int64_t value = config_is_set(config, knob) ? config_int(config, knob) : 0;

    return value > 0 ? (double)value : detected;
}

int machine_apply_knobs(struct machine *machine, const struct config *config, struct allot_err *err)
{
    machine->cpus = configured_or(config, KNOB_NUM_CPUS, machine->cpus);
    machine->memory_mb = configured_or(config, KNOB_MEMORY, machine->memory_mb) -
                         (double)config_int(config, KNOB_RESERVED_MEMORY);
    machine->disk_kb = configured_or(config, KNOB_DISK, machine->disk_kb) -
                       (double)config_int(config, KNOB_RESERVED_DISK) * 1024;
    if (machine->memory_mb <= 0)
        return config_fail(config, KNOB_RESERVED_MEMORY, err, "leaves no memory for jobs");
    if (machine->disk_kb <= 0)
        return config_fail(config, KNOB_RESERVED_DISK, err, "leaves no room for jobs in EXECUTE");
    return 0;
}
