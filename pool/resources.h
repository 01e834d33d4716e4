/* resources.h - what a slot has, and what a job takes from a partitionable one. */
#ifndef ALLOT_POOL_RESOURCES_H
#define ALLOT_POOL_RESOURCES_H

#include "classad/eval.h"

/* Every slot has these three first. Its custom resources follow, as MachineResources lists them. */
enum {
    RESOURCE_CPUS,
    RESOURCE_MEMORY, /* MB */
    RESOURCE_DISK,   /* KB */
    STANDARD_RESOURCES,
    RESOURCES_MAX = 16,
};

/* Zero past the slot's last resource. */
struct amounts {
    double of[RESOURCES_MAX];
};

void amounts_add(struct amounts *sum, const struct amounts *more);
void amounts_subtract(struct amounts *rest, const struct amounts *less);
bool amounts_fit(const struct amounts *wanted, const struct amounts *available);

/* Far above any machine, and low enough for sums to stay exact. */
#define AMOUNT_MAX 1e15
/* A job or slot past these is a mistake, and must not inflate demand or quotas. */
#define CORES_MAX 1e6
#define WEIGHT_MAX 1e9

/* False, leaving `*amount` alone, unless the value is a number from 0 to AMOUNT_MAX. */
bool value_to_amount(struct value value, double *amount);
/* An integer if the amount is whole. */
struct value value_of_amount(double amount);

struct resource {
    struct ad_key name;        /* GPUs, in the slot */
    struct ad_key consumption; /* ConsumptionGPUs, in the slot */
    struct ad_key request;     /* RequestGPUs, in the job */
    struct ad_key total;       /* TotalSlotGPUs, in the slot */
    /* Where the resource is made of devices: */
    struct ad_key assigned;  /* AssignedGPUs, in the slot: the ids of all that it owns */
    struct ad_key offline;   /* OfflineGPUs: the ids that no job may get */
    struct ad_key available; /* AvailableGPUs: a list of the properties of each that is free */
    struct ad_key require;   /* RequireGPUs, in the job: a condition on those properties */
};

struct resource_list {
    size_t count;
    struct resource items[RESOURCES_MAX];
};

/* From MachineResources, which may be NULL. Leaves out Swap. NULL if there are too many. */
struct resource_list *resource_list_parse(const char *machine_resources);
void resource_list_destroy(struct resource_list *list); /* accepts NULL */

/* What the slot advertises. Whatever is missing, negative or no number counts as 0. */
struct amounts resources_of_slot(struct evaluator *ev, const struct resource_list *list,
                                 const struct ad *slot);

/*
 * What the job would take: the slot's Consumption<R> where it has one, else the job's Request<R>,
 * else one core and nothing more. False if an amount is negative or no number, or if all are 0.
 */
bool resources_consumed(struct evaluator *ev, const struct resource_list *list,
                        const struct ad_view *slot, const struct ad_view *job,
                        struct amounts *taken);

#endif
