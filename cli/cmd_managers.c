/* cmd_managers.c - `allot managers` and `allot handover`, for a pair of managers. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/common/connect.h"
#include "cli/common/listing.h"
#include "cli/subcommands.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"
#include "report/table.h"

static const struct option_spec no_options[] = { { 0 } };

/* A column's key is the attribute that fills it. */
static const struct column manager_columns[] = {
    { "MANAGER", ATTR_NAME, .type = COLUMN_TEXT },
    { "STATE", ATTR_STATE, .type = COLUMN_TEXT },
    { "EPOCH", ATTR_EPOCH, .type = COLUMN_NUMBER },
    { "BATCHES BEHIND", ATTR_BATCHES_BEHIND, .type = COLUMN_NUMBER },
    { "NOTE", ATTR_REASON, .type = COLUMN_TEXT },
};

static const struct column member_columns[] = {
    { "ETCD MEMBER", ATTR_NAME, .type = COLUMN_TEXT },
    { "STATE", ATTR_STATE, .type = COLUMN_TEXT },
    { "NOTE", ATTR_REASON, .type = COLUMN_TEXT },
};

static void print_table(const struct column *columns, size_t count, const char *type,
                        const advec *ads)
{
    struct table *table = table_create(columns, count);

    vec_foreach (ad, ads) {
        for (size_t i = 0; i < count && strcmp(ad_text(*ad, ATTR_MY_TYPE), type) == 0; i++) {
            if (columns[i].type == COLUMN_NUMBER && ad_has(*ad, columns[i].key))
                table_int(table, ad_int(*ad, columns[i].key, 0));
            else
                table_text(table, ad_text(*ad, columns[i].key));
        }
    }
    table_print(table, TABLE_TEXT);
    table_destroy(table);
}

static int show_managers(struct manager_connection *connection, struct listing *listing,
                         struct allot_err *err)
{
    if (connection_open(connection, err) < 0)
        return -1;
    if (!client_is_paired(connection->client))
        return err_set(err, "this pool has one manager, since ETCD_ENDPOINTS is not set");
    if (connection_query(connection, &(struct ad_query){ .type = ADTYPE_HAD }, listing_filter,
                         listing, err) < 0 ||
        connection_query(connection, &(struct ad_query){ .type = ADTYPE_ETCD_MEMBER },
                         listing_filter, listing, err) < 0)
        return -1;
    if (listing_has_format(listing)) {
        listing_print(listing);
        return 0;
    }
    print_table(manager_columns, ARRAY_SIZE(manager_columns), ADTYPE_HAD, listing_ads(listing));
    putchar('\n');
    print_table(member_columns, ARRAY_SIZE(member_columns), ADTYPE_ETCD_MEMBER,
                listing_ads(listing));
    return 0;
}

int command_managers(int argc, char **argv)
{
    static const struct option_spec *const shared[] = { listing_options, connect_options, NULL };
    struct options options = { argc, argv, "allot managers [OPTION]...", no_options,
                               .shared = shared };
    struct manager_connection connection = { .store = ad_store_create() };
    struct listing *listing = listing_create(connection.store, ATTR_NAME);
    struct allot_err err;
    int id, rc;

    while ((id = options_next(&options)) != OPTION_END) {
        if (!connection_option(&connection, id, &options) && !listing_option(listing, id, &options))
            options_fail(&options, "unexpected argument \"%s\"", options.value);
    }
    rc = show_managers(&connection, listing, &err);
    listing_destroy(listing);
    connection_close(&connection);
    return rc < 0 ? command_fail(&err) : EXIT_SUCCESS;
}

/* The old leader may answer once more before its term ends. */
static int await_successor(struct client *client, int64_t epoch, struct allot_err *err)
{
    while (client_reconnect(client, err) == 0) {
        const struct ad *leader = client_ask(client, VERB_LEADER, NO_PAYLOAD, err);
        bool is_new = leader != NULL && ad_int(leader, ATTR_EPOCH, 0) > epoch;

        if (is_new)
            printf("%s leads, in epoch %" PRId64 ".\n", ad_text(leader, ATTR_NAME),
                   ad_int(leader, ATTR_EPOCH, 0));
        ad_release(leader);
        if (is_new)
            return 0;
    }
    return err_prefix(err, "the lead was given up, and nobody has taken it yet");
}

static int hand_over(struct manager_connection *connection, struct allot_err *err)
{
    const struct ad *reply;
    int64_t epoch;

    if (connection_open(connection, err) < 0 ||
        (reply = client_ask(connection->client, VERB_HAND_OVER, NO_PAYLOAD, err)) == NULL)
        return -1;
    epoch = ad_int(reply, ATTR_EPOCH, 0);
    ad_release(reply);
    return await_successor(connection->client, epoch, err);
}

int command_handover(int argc, char **argv)
{
    struct options options = { argc, argv, "allot handover [OPTION]...", .own = connect_options };
    struct manager_connection connection = { 0 };
    struct allot_err err;
    int id, rc;

    while ((id = options_next(&options)) != OPTION_END) {
        if (!connection_option(&connection, id, &options))
            options_fail(&options, "unexpected argument \"%s\"", options.value);
    }
    rc = hand_over(&connection, &err);
    connection_close(&connection);
    return rc < 0 ? command_fail(&err) : EXIT_SUCCESS;
}
