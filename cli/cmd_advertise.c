/* cmd_advertise.c - `allot advertise`: sends files of ads to the collector. */
#include <stdio.h>
#include <string.h>

#include "cli/common/connect.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"

enum {
    BATCH_BYTES = 1 << 20 /* few round trips, and no long wait for the collector's other clients */
};

enum {
    OPTION_MERGE = 1,
    OPTION_INVALIDATE,
    OPTION_TYPE,
};

static const struct option_spec own_options[] = {
    { OPTION_MERGE, "merge", NULL, "Change only the attributes given, in ads already stored",
      false },
    { OPTION_INVALIDATE, "invalidate", NULL, "Remove the ads with these types and names", false },
    { OPTION_TYPE, "type", "TYPE", "The MyType of ads that have none", false },
    { 0 },
};

struct advertisement {
    struct manager_connection connection;
    const char *verb;
    const char *default_type;
    VEC(const char *) paths;
    advec ads;
    int64_t accepted;
};

static int take_ad(void *context, const struct ad *ad, struct allot_err *err)
{
    struct advertisement *advertisement = context;
    struct ad_builder *typed;

    if (ad_string(ad, ATTR_NAME) == NULL && ad_string(ad, ATTR_MACHINE) == NULL)
        return err_set(err, "the ad has no Name");
    if (ad_string(ad, ATTR_MY_TYPE) != NULL) {
        vec_push(&advertisement->ads, ad_keep(ad));
        return 0;
    }
    if (advertisement->default_type == NULL)
        return err_set(err, "the ad has no MyType, and no -type is given");
    typed = ad_begin_copy(ad);
    ad_set_string(typed, ATTR_MY_TYPE, advertisement->default_type);
    vec_push(&advertisement->ads, ad_finish(typed));
    return 0;
}

/* A batch that is refused does not keep the others from the collector. `err` has the first cause.
 */
static int send_ads(struct advertisement *advertisement, struct allot_err *err)
{
    struct buf body = { 0 };
    int rc = 0;

    for (size_t i = 0; i < advertisement->ads.count; i++) {
        const struct ad *reply;

        body_add_ad(&body, advertisement->ads.items[i], NULL);
        if (body.len < BATCH_BYTES && i + 1 < advertisement->ads.count)
            continue;
        reply = client_ask(advertisement->connection.client, advertisement->verb,
                           (struct payload){ .body = body_of(&body) }, rc == 0 ? err : NULL);
        if (reply == NULL)
            rc = -1;
        else
            advertisement->accepted += ad_int(reply, ATTR_COUNT, 0);
        ad_release(reply);
        buf_truncate(&body, 0);
    }
    buf_free(&body);
    return rc;
}

static int advertise(struct advertisement *advertisement, struct allot_err *err)
{
    struct manager_connection *connection = &advertisement->connection;

    /* All is read before anything is sent, so that a bad file changes nothing. */
    connection->store = ad_store_create();
    vec_foreach (path, &advertisement->paths) {
        if (ad_file_read(connection->store, *path, FORM_AUTO, take_ad, advertisement, err) < 0)
            return -1;
    }
    if (connection_open(connection, err) < 0 || send_ads(advertisement, err) < 0)
        return -1;
    printf("%s %lld ad%s.\n",
           strcmp(advertisement->verb, VERB_INVALIDATE) == 0 ? "Removed" : "Sent",
           (long long)advertisement->accepted, advertisement->accepted == 1 ? "" : "s");
    return 0;
}

int command_advertise(int argc, char **argv)
{
    static const struct option_spec *const shared[] = { connect_options, NULL };
    struct options options = {
        .argc = argc,
        .argv = argv,
        .synopsis = "allot advertise [OPTION]... FILE...",
        .own = own_options,
        .shared = shared,
    };
    struct advertisement advertisement = { .verb = VERB_UPDATE };
    struct allot_err err;
    int id;
    int rc;

    while ((id = options_next(&options)) != OPTION_END) {
        if (id == OPTION_MERGE || id == OPTION_INVALIDATE)
            advertisement.verb = id == OPTION_MERGE ? VERB_MERGE : VERB_INVALIDATE;
        else if (id == OPTION_TYPE)
            advertisement.default_type = options.value;
        else if (!connection_option(&advertisement.connection, id, &options))
            vec_push(&advertisement.paths, options.value);
    }
    if (advertisement.paths.count == 0)
        options_fail(&options, "name a file of ads, or - for standard input");
    rc = advertise(&advertisement, &err);
    advec_free(&advertisement.ads);
    vec_free(&advertisement.paths);
    connection_close(&advertisement.connection);
    return rc < 0 ? command_fail(&err) : EXIT_SUCCESS;
}
