/* cmd_shadow.c - `allot shadow`: what Allot would have matched in the pool that allotd shadows. */
#include <stdio.h>
#include <time.h>

#include "cli/common/connect.h"
#include "cli/common/listing.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "proto/shadow_verbs.h"
#include "report/table.h"

enum {
    OPTION_MATCHES = 1,
    OPTION_JOBS,
};

static const struct option_spec own_options[] = {
    { OPTION_MATCHES, "matches", NULL, "List each match.", false },
    { OPTION_JOBS, "jobs", NULL, "Print the ads of the pool's idle jobs.", false },
    { 0 },
};

/* A column's key is the attribute that fills it. */
static const struct column submitter_columns[] = {
    { "SUBMITTER", ATTR_NAME, .type = COLUMN_TEXT },
    { "GROUP", ATTR_ACCOUNTING_GROUP, .type = COLUMN_TEXT },
    { "PRIORITY", ATTR_PRIORITY, COLUMN_NUMBER, .decimals = 2 },
    { "RUNNING", ATTR_RUNNING_WEIGHT, .type = COLUMN_NUMBER },
    { "IDLE JOBS", ATTR_IDLE_JOBS, .type = COLUMN_NUMBER },
    { "MATCHES", ATTR_MATCHES, .type = COLUMN_NUMBER },
    { "WEIGHT", ATTR_MATCHED_WEIGHT, .type = COLUMN_NUMBER },
    { "THE REST WAIT FOR", ATTR_REASON, .type = COLUMN_TEXT },
};

static const struct column match_columns[] = {
    { "SCHEDD", ATTR_SCHEDD_NAME, .type = COLUMN_TEXT },
    { "CLUSTER", ATTR_CLUSTER_ID, .type = COLUMN_NUMBER },
    { "PROC", ATTR_PROC_ID, .type = COLUMN_NUMBER },
    { "SLOT", ATTR_SLOT, .type = COLUMN_TEXT },
    { "SUBMITTER", ATTR_SUBMITTER, .type = COLUMN_TEXT },
    { "WEIGHT", ATTR_WEIGHT, .type = COLUMN_NUMBER },
    { "EVICTIONS", ATTR_EVICTIONS, .type = COLUMN_NUMBER },
};

static bool is_pool_ad(const struct ad *ad)
{
    return ad_has(ad, ATTR_CYCLE_SECONDS);
}

static void print_table(const struct column *columns, size_t count, const advec *ads)
{
    struct table *table = table_create(columns, count);

    vec_foreach (ad, ads) {
        for (size_t i = 0; i < count && !is_pool_ad(*ad); i++) {
            if (columns[i].type == COLUMN_TEXT)
                table_text(table, ad_string(*ad, columns[i].key));
            else
                table_real(table, ad_real(*ad, columns[i].key, 0));
        }
    }
    if (table_rows(table) > 0)
        table_print(table, TABLE_TEXT);
    table_destroy(table);
}

/* Names of daemons, and what they said, are others' text. */
static void print_unread(const char *failures)
{
    static const struct column column = { "", .type = COLUMN_TEXT };
    struct table *table = table_create(&column, 1);
    struct span rest = span_of(failures != NULL ? failures : ""), line;

    while (span_next_line(&rest, &line))
        table_textf(table, "Could not read %.*s", SPAN_ARGS(line));
    if (table_rows(table) > 0)
        table_print(table, TABLE_TEXT_BARE);
    table_destroy(table);
}

static void print_pool(const struct ad *pool)
{
    time_t when = ad_int(pool, ATTR_TIME, 0);
    char date[sizeof("YYYY-MM-DD HH:MM:SS")] = "";
    struct tm local;

    if (localtime_r(&when, &local) != NULL)
        strftime(date, sizeof(date), "%F %T", &local);
    printf("Read at:   %s, in %.2f s\n", date, ad_real(pool, ATTR_READ_SECONDS, 0));
    printf("Pool:      %.0f slots, %.0f cores, %.0f idle jobs, %.0f schedds\n",
           ad_real(pool, ATTR_SLOTS, 0), ad_real(pool, ATTR_CPUS, 0),
           ad_real(pool, ATTR_IDLE_JOBS, 0), ad_real(pool, ATTR_SCHEDDS, 0));
    printf("Allot:     %.0f matches on %.0f cores, %.0f evictions, in %.3f s\n",
           ad_real(pool, ATTR_MATCHES, 0), ad_real(pool, ATTR_MATCHED_CPUS, 0),
           ad_real(pool, ATTR_EVICTIONS, 0), ad_real(pool, ATTR_CYCLE_SECONDS, 0));
    if (ad_has(pool, ATTR_HTCONDOR_MATCHES))
        printf("HTCondor:  %.0f matches in its last cycle, in %.0f s with its reading\n",
               ad_real(pool, ATTR_HTCONDOR_MATCHES, 0),
               ad_real(pool, ATTR_HTCONDOR_CYCLE_SECONDS, 0));
    print_unread(ad_string(pool, ATTR_UNREAD));
    putchar('\n');
}

static void print_report(struct listing *listing, const char *list)
{
    const advec *ads;

    if (listing_has_format(listing)) {
        listing_print(listing);
        return;
    }
    ads = listing_ads(listing);
    if (strcmp(list, SHADOW_MATCHES) == 0) {
        print_table(match_columns, ARRAY_SIZE(match_columns), ads);
        return;
    }
    vec_foreach (ad, ads) {
        if (is_pool_ad(*ad))
            print_pool(*ad);
    }
    print_table(submitter_columns, ARRAY_SIZE(submitter_columns), ads);
}

static int fetch(struct manager_connection *connection, const char *list, struct listing *listing,
                 struct allot_err *err)
{
    struct ad_builder *fields;

    if (connection_open(connection, err) < 0)
        return -1;
    fields = ad_begin(connection->store);
    ad_set_string(fields, ATTR_LIST, list);
    return client_call_ads(connection->client, VERB_SHADOW, (struct payload){ .fields = fields },
                           listing_filter, listing, err);
}

int command_shadow(int argc, char **argv)
{
    static const struct option_spec *const shared[] = { listing_options, connect_options, NULL };
    struct options options = { argc, argv, "allot shadow [OPTION]...", own_options,
                               .shared = shared };
    struct manager_connection connection = { .store = ad_store_create() };
    struct listing *listing = listing_create(connection.store, NULL);
    const char *list = SHADOW_SUMMARY;
    struct allot_err err;
    int id, rc;

    while ((id = options_next(&options)) != OPTION_END) {
        if (id == OPTION_MATCHES || id == OPTION_JOBS)
            list = id == OPTION_MATCHES ? SHADOW_MATCHES : SHADOW_JOBS;
        else if (!connection_option(&connection, id, &options) &&
                 !listing_option(listing, id, &options))
            options_fail(&options, "unexpected argument \"%s\"", options.value);
    }
    if (strcmp(list, SHADOW_JOBS) == 0 && !listing_has_format(listing))
        options_fail(&options, "-jobs needs a format, such as -long");
    rc = fetch(&connection, list, listing, &err);
    if (rc == 0)
        print_report(listing, list);
    listing_destroy(listing);
    connection_close(&connection);
    return rc < 0 ? command_fail(&err) : EXIT_SUCCESS;
}
