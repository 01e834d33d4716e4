/*
 * resource_requests.c - request_cpus, request_memory, request_disk, GPUs and a site's own
 * resources.
 */
#include <strings.h>

#include "pool/attr_names.h"
#include "submit/draft.h"
#include "submit/sizes.h"

#define REQUEST_PREFIX "request_"
#define REQUIRE_PREFIX "require_"

static bool is_unwanted(struct given given)
{
    return given.text == NULL || strcasecmp(given.text, "undefined") == 0;
}

static void set_amount(struct draft *draft, const char *attribute, struct given given)
{
    if (is_unwanted(given))
        return;
    if (given.text[0] == '-' && ascii_digit(given.text[1]))
        draft_fail(draft, given, "a job cannot ask for less than nothing");
    draft_set(draft, attribute, given);
}

/* Returns what follows a comma after the size, or NULL. */
static const char *set_first_size(struct draft *draft, const char *attribute, struct given given,
                                  int unit)
{
    double count = 0;
    const char *rest = given.text != NULL ? size_read(given.text, unit, &count) : NULL;

    if (rest == NULL || (*rest != '\0' && *rest != ',')) {
        if (rest != NULL && expr_check(span_of(given.text), SYNTAX_OLD, NULL) < 0)
            draft_fail(draft, given,
                       "expected a size in K, M, G or T, or an expression, not \"%s\"", given.text);
        set_amount(draft, attribute, given);
        return NULL;
    }
    if (count * unit >= (double)INT64_MAX) {
        draft_fail(draft, given, "%s is too large", given.text);
        return NULL;
    }
    ad_set_int(draft->builder, attribute, (int64_t)count);
    return *rest == ',' ? rest + 1 : NULL;
}

static void set_size(struct draft *draft, const char *attribute, struct given given, int unit)
{
    if (set_first_size(draft, attribute, given, unit) != NULL)
        draft_warn(draft, given, "has several sizes, and Allot uses only the first");
}

static struct given get_or_default(struct draft *draft, const char *command, const char *attribute,
                                   const char *knob)
{
    struct given given = draft_get(draft, command, attribute);

    return given.text != NULL ? given : draft_knob(draft, knob);
}

/* CUDA writes version 12.1 as 12010. */
static void set_gpu_runtime(struct draft *draft, const char *attribute, struct given given)
{
    enum {
        MAJOR_SCALE = 1000,
        MINOR_SCALE = 10
    };
    char *end;
    unsigned long major = strtoul(given.text, &end, 10);
    unsigned long minor = *end == '.' ? strtoul(end + 1, &end, 10) : 0;

    if (*end == '\0' && major <= MAJOR_SCALE && minor < MAJOR_SCALE / MINOR_SCALE)
        ad_set_int(draft->builder, attribute, (int64_t)(major * MAJOR_SCALE + minor * MINOR_SCALE));
    else
        draft_set(draft, attribute, given);
}

static void set_gpu_memory(struct draft *draft, const char *attribute, struct given given)
{
    set_size(draft, attribute, given, MIB);
}

static void set_gpus(struct draft *draft)
{
    static const struct {
        const char *command, *attribute, *property, *comparison;
        void (*set)(struct draft *draft, const char *attribute, struct given given);
    } bounds[] = {
        { "gpus_minimum_capability", ATTR_GPUS_MIN_CAPABILITY, ATTR_CAPABILITY, ">=", draft_set },
        { "gpus_maximum_capability", ATTR_GPUS_MAX_CAPABILITY, ATTR_CAPABILITY, "<=", draft_set },
        { "gpus_minimum_memory", ATTR_GPUS_MIN_MEMORY, ATTR_GLOBAL_MEMORY_MB,
          ">=", set_gpu_memory },
        { "gpus_minimum_runtime", ATTR_GPUS_MIN_RUNTIME, ATTR_MAX_SUPPORTED_VERSION,
          ">=", set_gpu_runtime },
    };
    struct given count =
        get_or_default(draft, "request_gpus", ATTR_REQUEST_GPUS, KNOB_JOB_DEFAULT_REQUESTGPUS);
    struct given required;
    const char *own;

    if (is_unwanted(count))
        return;
    set_amount(draft, ATTR_REQUEST_GPUS, count);
    required = draft_get(draft, "require_gpus", ATTR_REQUIRE_GPUS);
    own = required.text;
    for (size_t i = 0; i < ARRAY_SIZE(bounds); i++) {
        struct given bound = draft_get(draft, bounds[i].command, bounds[i].attribute);

        if (bound.text == NULL)
            continue;
        bounds[i].set(draft, bounds[i].attribute, bound);
        if (own != NULL && strcasestr(own, bounds[i].property) != NULL)
            continue;
        if (own != NULL && required.text == own && strpbrk(own, "|?") != NULL)
            required.text = draft_printf(draft, "(%s)", own);
        required.text =
            draft_printf(draft, "%s%s%s %s %s", required.text != NULL ? required.text : "",
                         required.text != NULL ? " && " : "", bounds[i].property,
                         bounds[i].comparison, bounds[i].attribute);
    }
    draft_set(draft, ATTR_REQUIRE_GPUS, required);
}

/* The last four are common slips, which HTCondor too takes for no resource. */
static bool is_custom(const char *resource)
{
    static const char *const reserved[] = { "cpus", "disk", "gpus",       "memory",
                                            "cpu",  "gpu",  "gpu_memory", "gpus_memory" };

    for (size_t i = 0; i < ARRAY_SIZE(reserved); i++) {
        if (strcasecmp(resource, reserved[i]) == 0)
            return false;
    }
    return strlen(resource) > 1 && resource[0] != '_' && ad_name_is_plain(span_of(resource));
}

static void set_sized_request(struct draft *draft, const char *command, const char *attribute,
                              const char *knob, int unit)
{
    struct given given = get_or_default(draft, command, attribute, knob);

    given.text = set_first_size(draft, attribute, given, unit);
    draft_retry_request(draft, command, attribute, given, unit);
}

void draft_resources(struct draft *draft)
{
    set_amount(
        draft, ATTR_REQUEST_CPUS,
        get_or_default(draft, "request_cpus", ATTR_REQUEST_CPUS, KNOB_JOB_DEFAULT_REQUESTCPUS));
    set_sized_request(draft, "request_memory", ATTR_REQUEST_MEMORY, KNOB_JOB_DEFAULT_REQUESTMEMORY,
                      MIB);
    set_sized_request(draft, "request_disk", ATTR_REQUEST_DISK, KNOB_JOB_DEFAULT_REQUESTDISK, KIB);
    set_size(draft, ATTR_IMAGE_SIZE, draft_get(draft, "image_size", ATTR_IMAGE_SIZE), KIB);
    set_gpus(draft);
    map_foreach (entry, &draft->description->settings.by_name) {
        const char *resource;

        if (!text_starts_folded(entry->key, REQUEST_PREFIX))
            continue;
        resource = entry->key + strlen(REQUEST_PREFIX);
        if (!is_custom(resource))
            continue;
        set_amount(draft, draft_printf(draft, "Request%s", resource),
                   draft_get(draft, entry->key, NULL));
        draft_set(draft, draft_printf(draft, "Require%s", resource),
                  draft_get(draft, draft_printf(draft, REQUIRE_PREFIX "%s", resource), NULL));
    }
}
