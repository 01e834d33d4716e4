#include "cli/userprio/userprio_dump.h"

#include "classad/builder.h"
#include "pool/attr_names.h"

struct recipient {
    ad_receiver *receive;
    void *context;
};

/* The account that an attribute such as Priority12 belongs to, from 1; or 0. */
static size_t account_number(const char *attribute, size_t *name_len)
{
    size_t len = strlen(attribute);

    for (*name_len = len; *name_len > 0 && ascii_digit(attribute[*name_len - 1]);)
        (*name_len)--;
    return *name_len > 0 ? strtoull(attribute + *name_len, NULL, 10) : 0;
}

static void split(const struct ad *whole, size_t count, advec *accounts)
{
    struct ad_builder **builders = xcalloc(count, sizeof(*builders));
    struct ad_cursor cursor = { .ad = whole };
    struct ad_attr attr;

    for (size_t i = 0; i < count; i++) {
        builders[i] = ad_begin(ad_store_of(whole));
        ad_set_int(builders[i], ATTR_LAST_UPDATE, ad_int(whole, ATTR_LAST_UPDATE, 0));
    }
    while (ad_next(&cursor, &attr)) {
        size_t len, number = account_number(attr.name->spelling, &len);
        char *name = xstrndup(attr.name->spelling, len);

        if (number >= 1 && number <= count)
            ad_set_attr(builders[number - 1], name, &attr);
        free(name);
    }
    for (size_t i = 0; i < count; i++)
        vec_push(accounts, ad_finish(builders[i]));
    free(builders);
}

static int receive_ad(void *context, const struct ad *ad, struct allot_err *err)
{
    const struct recipient *recipient = context;
    int64_t count = ad_int(ad, ATTR_NUM_SUBMITTORS, -1);
    advec accounts = { 0 };
    int rc = 0;

    if (count < 0)
        return recipient->receive(recipient->context, ad, err);
    if ((size_t)count > ad_count(ad))
        return err_set(err, "NumSubmittors is more than the ad has attributes");
    split(ad, (size_t)count, &accounts);
    for (size_t i = 0; i < accounts.count && rc == 0; i++)
        rc = recipient->receive(recipient->context, accounts.items[i], err);
    advec_free(&accounts);
    return rc;
}

int accounts_dump_read(struct ad_store *store, const char *path, ad_receiver *receive,
                       void *context, struct allot_err *err)
{
    return ad_file_read(store, path, FORM_AUTO, receive_ad, &(struct recipient){ receive, context },
                        err);
}
