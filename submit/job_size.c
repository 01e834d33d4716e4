#include "submit/job_size.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

#include "pool/attr_names.h"

enum {
    JOB_BYTES_MAX = 4 << 20,
    ACCOUNT_BYTES_MAX = 255, /* so that with a domain it is a name that the ledger takes */
    PATH_BYTES_MAX = PATH_MAX - 1,
};

static int check_text(const char *attribute, const char *text, struct allot_err *err)
{
    static const struct {
        const char *attribute;
        size_t bytes_max;
    } limits[] = {
        { ATTR_ACCOUNTING_GROUP, ACCOUNT_BYTES_MAX }, { ATTR_CMD, PATH_BYTES_MAX },
        { ATTR_CONCURRENCY_LIMITS, PATH_BYTES_MAX },  { ATTR_IWD, PATH_BYTES_MAX },
        { ATTR_JOB_ERROR, PATH_BYTES_MAX },           { ATTR_JOB_INPUT, PATH_BYTES_MAX },
        { ATTR_JOB_OUTPUT, PATH_BYTES_MAX },          { ATTR_USER_LOG, PATH_BYTES_MAX },
    };
    size_t len = strlen(text);

    for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
        if (len > limits[i].bytes_max && strcasecmp(attribute, limits[i].attribute) == 0)
            return err_set(err, "the job's %s has %zu bytes, and may have at most %zu",
                           limits[i].attribute, len, limits[i].bytes_max);
    }
    return 0;
}

int job_check_size(const struct ad *ad, struct allot_err *err)
{
    size_t bytes = 0;
    struct ad_attr attr;

    for (struct ad_cursor cursor = { .ad = ad, .own_only = true }; ad_next(&cursor, &attr);) {
        const char *name = attr.name->spelling;

        if (attr.is_constant && attr.constant.type == VALUE_STRING &&
            check_text(name, attr.constant.string, err) < 0)
            return -1;
        bytes += strlen(name) + (attr.expr != NULL ? strlen(expr_source(attr.expr)) : 0);
        if (bytes > JOB_BYTES_MAX)
            return err_set(err, "the job's ad passes the limit of %d MB at %s", JOB_BYTES_MAX >> 20,
                           name);
    }
    return 0;
}
