/* slot_type.c - the shares of SLOT_TYPE_<n>, and the division of a machine by them. */
#include "node/slot_layout.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct resource_list *resources = resource_list_parse("Cpus Memory Disk GPUs");
    struct slot_type shapes[] = { { .count = 2 }, { .count = 1 } };
    struct amounts machine = { { 16, 32000, 1e8, 3 } };
    struct amounts slots[3] = { 0 };
    char *text = xstrndup((const char *)data, size);

    if (layout_parse_shares(text, resources, shapes[0].shares, NULL) == 0)
        layout_divide(shapes, ARRAY_SIZE(shapes), resources, &machine, slots, NULL);
    free(text);
    resource_list_destroy(resources);
    return 0;
}
