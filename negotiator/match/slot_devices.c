#include "negotiator/match/slot_devices.h"

#include <strings.h>

#include "pool/device.h"

struct slot_device {
    size_t resource;
    char *attribute; /* "" if the list has its properties in place of a name */
    const struct term *properties;
};

struct slot_devices {
    const struct resource_list *resources;
    const struct ad *slot;
    size_t listed[DEVICE_RESOURCES_MAX]; /* the resources that have devices */
    size_t listed_count;
    VEC(struct slot_device) all; /* in the order in which a startd assigns them */
    struct device_set advertised;
    struct device_set online;
    struct term *lists[DEVICE_VIEW_COUNT]; /* each resource's TERM_LIST, followed by its items */
};

static bool has(const struct device_set *set, size_t at)
{
    return (set->bits[at / 64] >> at % 64 & 1) != 0;
}

static void put(struct device_set *set, size_t at, bool is_in)
{
    uint64_t bit = (uint64_t)1 << at % 64;

    set->bits[at / 64] = is_in ? set->bits[at / 64] | bit : set->bits[at / 64] & ~bit;
}

void device_set_add(struct device_set *set, const struct device_set *more)
{
    for (size_t i = 0; i < ARRAY_SIZE(set->bits); i++)
        set->bits[i] |= more->bits[i];
}

void device_set_subtract(struct device_set *set, const struct device_set *less)
{
    for (size_t i = 0; i < ARRAY_SIZE(set->bits); i++)
        set->bits[i] &= ~less->bits[i];
}

/* The first of that name that the set lacks, or one past the last. */
static size_t find(const struct slot_devices *devices, const char *attribute,
                   const struct device_set *set)
{
    size_t at = 0;

    while (at < devices->all.count &&
           (has(set, at) || strcasecmp(devices->all.items[at].attribute, attribute) != 0))
        at++;
    return at;
}

static void add(struct slot_devices *devices, size_t resource, const char *attribute,
                const struct term *properties)
{
    put(&devices->online, devices->all.count, true);
    vec_push(&devices->all, (struct slot_device){ resource, xstrdup(attribute), properties });
}

/* The attributes of the devices that a slot owns, but for those that are offline. */
static strvec owned_by(const struct ad *slot, const struct resource *resource)
{
    strvec ids = device_ids_online(slot, resource);
    strvec attributes = { 0 };

    vec_foreach (id, &ids)
        vec_push(&attributes, device_attribute(resource->name.text, span_of(*id)));
    strvec_free(&ids);
    return attributes;
}

/* False if they are too many. */
static bool note_available(struct slot_devices *devices, size_t resource, const struct term *list)
{
    for (const struct term *item = list->operands; item < list->operands + list->count; item++) {
        bool is_name = item->kind == TERM_ATTRIBUTE;
        const char *attribute = is_name ? item->name->spelling : "";
        size_t at = find(devices, attribute, &devices->advertised);

        if (at == DEVICES_MAX)
            return false;
        if (at == devices->all.count)
            add(devices, resource, attribute,
                is_name ? device_properties(devices->slot, attribute) : item);
        put(&devices->advertised, at, true);
    }
    return true;
}

static void read_resource(struct slot_devices *devices, size_t resource, const struct term *list)
{
    strvec owned = owned_by(devices->slot, &devices->resources->items[resource]);
    size_t first = devices->all.count;

    if (first + owned.count <= DEVICES_MAX) {
        vec_foreach (attribute, &owned)
            add(devices, resource, *attribute, device_properties(devices->slot, *attribute));
        if (note_available(devices, resource, list) && devices->all.count > first)
            devices->listed[devices->listed_count++] = resource;
    }
    strvec_free(&owned);
}

/* NULL unless the slot lists devices of the resource, or would if they were free. */
static const struct term *list_in(const struct ad *slot, const struct resource *resource)
{
    struct ad_attr attr;
    const struct term *list;

    if (!ad_find(slot, resource->available, &attr) || attr.expr == NULL)
        return NULL;
    list = expr_term(attr.expr);
    return list->kind == TERM_LIST &&
                   (list->count > 0 || ad_fingerprint(slot, resource->assigned) != 0)
               ? list
               : NULL;
}

struct slot_devices *slot_devices_read(const struct resource_list *resources, const struct ad *slot)
{
    struct slot_devices *devices = NULL;

    for (size_t i = STANDARD_RESOURCES; i < resources->count; i++) {
        const struct term *list = list_in(slot, &resources->items[i]);

        if (list == NULL)
            continue;
        if (devices == NULL)
            devices = xmemdup(&(struct slot_devices){ .resources = resources, .slot = slot },
                              sizeof(*devices));
        if (devices->listed_count < DEVICE_RESOURCES_MAX)
            read_resource(devices, i, list);
    }
    return devices;
}

void slot_devices_destroy(struct slot_devices *devices)
{
    if (devices == NULL)
        return;
    vec_foreach (device, &devices->all)
        free(device->attribute);
    vec_free(&devices->all);
    for (size_t i = 0; i < DEVICE_VIEW_COUNT; i++)
        free(devices->lists[i]);
    free(devices);
}

const struct device_set *slot_devices_advertised(const struct slot_devices *devices)
{
    return &devices->advertised;
}

const struct device_set *slot_devices_online(const struct slot_devices *devices)
{
    return &devices->online;
}

struct device_set slot_devices_of_child(const struct slot_devices *devices, const struct ad *child,
                                        const struct device_set *others)
{
    struct device_set found = *others;

    for (size_t i = 0; i < devices->listed_count; i++) {
        strvec owned = owned_by(child, &devices->resources->items[devices->listed[i]]);

        vec_foreach (attribute, &owned) {
            size_t at = find(devices, *attribute, &found);

            if (at < devices->all.count)
                put(&found, at, true);
        }
        strvec_free(&owned);
    }
    device_set_subtract(&found, others);
    return found;
}

size_t slot_devices_bind(struct slot_devices *devices, enum device_view view,
                         const struct device_set *set,
                         struct ad_binding bindings[DEVICE_RESOURCES_MAX])
{
    struct term *list;

    if (devices->lists[view] == NULL)
        devices->lists[view] = xcalloc(DEVICE_RESOURCES_MAX + devices->all.count, sizeof(*list));
    list = devices->lists[view];
    for (size_t i = 0; i < devices->listed_count; i++, list += 1 + list->count) {
        size_t resource = devices->listed[i];

        *list = (struct term){ .kind = TERM_LIST, .height = 1, .operands = list + 1 };
        for (size_t at = 0; at < devices->all.count; at++) {
            if (devices->all.items[at].resource == resource && has(set, at))
                list[++list->count] = *devices->all.items[at].properties;
        }
        bindings[i] = (struct ad_binding){ devices->resources->items[resource].available,
                                           { .type = VALUE_LIST, .bound_list = list } };
    }
    return devices->listed_count;
}

void slot_devices_take(const struct slot_devices *devices, struct evaluator *ev,
                       const struct ad_view *job, struct device_set *set, struct amounts *wanted)
{
    const struct ad_view slot = { .ad = devices->slot };

    for (size_t at = 0; at < devices->all.count; at++) {
        const struct slot_device *device = &devices->all.items[at];

        if (wanted->of[device->resource] >= 1 && has(set, at) &&
            (job == NULL || device_suits(ev, &devices->resources->items[device->resource],
                                         device->properties, &slot, job))) {
            put(set, at, false);
            wanted->of[device->resource]--;
        }
    }
}
