#include "pool/job_id.h"

#include "pool/attr_names.h"

/* Moves `*text` past the number. */
static bool read_number(const char **text, int32_t *number)
{
    char *end;
    long long parsed;

    if (!ascii_digit(**text))
        return false;
    parsed = strtoll(*text, &end, 10);
    *text = end;
    *number = (int32_t)parsed;
    return parsed <= INT32_MAX;
}

bool job_id_parse(const char *text, struct job_id *id)
{
    id->proc = ALL_PROCS;
    if (!read_number(&text, &id->cluster))
        return false;
    if (*text == '.') {
        text++;
        if (!read_number(&text, &id->proc))
            return false;
    }
    return *text == '\0';
}

struct job_id job_id_in(const struct ad *job)
{
    return (struct job_id){ (int32_t)ad_int(job, ATTR_CLUSTER_ID, 0),
                            (int32_t)ad_int(job, ATTR_PROC_ID, 0) };
}
