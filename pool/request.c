#include "pool/request.h"

#include "pool/attr_names.h"

bool job_submitter(struct buf *out, const struct ad *job, const char *domain)
{
    const char *name = ad_string(job, ATTR_ACCOUNTING_GROUP);
    const char *user = ad_string(job, ATTR_USER);
    const char *at = user != NULL ? strrchr(user, '@') : NULL;
    size_t start = out->len;

    if (name == NULL || name[0] == '\0')
        name = ad_string(job, ATTR_OWNER);
    if (name == NULL || name[0] == '\0')
        return false;
    buf_puts(out, name);
    buf_putc(out, '@');
    buf_puts(out, at != NULL ? at + 1 : domain);
    if (strpbrk(out->data + start, " \t\n\v\f\r") != NULL) {
        buf_truncate(out, start);
        return false;
    }
    return true;
}
