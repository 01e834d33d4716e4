#include "allotd/htcondor/ccb/ccb_server.h"

#include <glob.h>

#include "allotd/htcondor/ccb/reconnect_records.h"
#include "base/log.h"

#define RECORDS_FILE "ccb.db"
#define STOCK_FILE_SUFFIX ".ccb_reconnect"

enum {
    FIELD_BYTES_MAX = 4096,
    RELAYS_PER_TARGET_MAX = 4096,
    CALLER_WAIT_S = 300, /* for so long a target tries to dial */
};

struct ccb_target {
    struct ccb_server *server;
    struct cedar_connection *connection;
    char *id;
    struct map relays; /* by their numbers */
};

struct ccb_relay {
    struct ccb_target *target;
    char *number;
    char *connect_id;
    relay_done *done;
    void *context;
};

struct ccb_server {
    struct htcondor *htcondor;
    char *contact_prefix;              /* BROKER#; NULL unless we are a broker */
    struct reconnect_records *records; /* NULL until we are */
    struct map targets;                /* by id */
    double swept_at;
    int64_t reconnects, requests, not_found, succeeded, failed;
};

/* Relaying. */

void ccb_relay_abandon(struct ccb_relay *relay)
{
    if (relay == NULL)
        return;
    map_remove(&relay->target->relays, relay->number);
    free(relay->number);
    free(relay->connect_id);
    free(relay);
}

static void end_relay(struct ccb_relay *relay, const char *failure)
{
    struct ccb_server *server = relay->target->server;
    relay_done *done = relay->done;
    void *context = relay->context;

    ++*(failure == NULL ? &server->succeeded : &server->failed);
    ccb_relay_abandon(relay);
    done(context, failure);
}

/* A target exits on a request that lacks a string, and a backslash could spoil one. */
static bool is_sound(const char *field)
{
    return field[0] != '\0' && strlen(field) <= FIELD_BYTES_MAX && strchr(field, '\\') == NULL;
}

static int check_request(struct ccb_server *server, const struct ccb_request *request,
                         const struct ccb_target *target, struct allot_err *err)
{
    if (!is_sound(request->connect_id) || !is_sound(request->return_address) ||
        sinful_parse(request->return_address, &(struct sinful){ 0 }, NULL) < 0) {
        server->failed++;
        return err_set(err, "the request's ClaimId or MyAddress is missing or malformed");
    }
    if (target == NULL) {
        server->not_found++;
        return err_set(err, "no daemon with the CCB id %.32s is connected", request->target_id);
    }
    if (map_count(&target->relays) >= RELAYS_PER_TARGET_MAX ||
        cedar_is_congested(target->connection)) {
        server->failed++;
        return err_set(err, "the daemon has too many requests waiting");
    }
    return 0;
}

struct ccb_relay *ccb_relay_begin(struct ccb_server *server, const struct ccb_request *request,
                                  relay_done *done, void *context, struct allot_err *err)
{
    struct ccb_target *target = map_get(&server->targets, request->target_id);
    struct ccb_relay *relay;
    struct ad_builder *ad;

    server->requests++;
    if (check_request(server, request, target, err) < 0)
        return NULL;
    relay = xmalloc(sizeof(*relay));
    *relay = (struct ccb_relay){ target, xasprintf("%lld", (long long)server->requests),
                                 xstrdup(request->connect_id), done, context };
    map_put(&target->relays, relay->number, relay);
    ad = ad_begin(server->htcondor->store);
    ad_set_int(ad, ATTR_COMMAND, CCB_REQUEST);
    ad_set_string(ad, ATTR_MY_ADDRESS, request->return_address);
    ad_set_string(ad, ATTR_CLAIM_ID, request->connect_id);
    ad_set_string(ad, ATTR_REQUEST_ID, relay->number);
    ad_set_string(ad, ATTR_NAME, is_sound(request->caller_name) ? request->caller_name : "");
    wire_send_ad(cedar_wire(target->connection), ad);
    return relay;
}

/* Targets. */

static int hear_result(struct ccb_target *target, const struct ad *result, struct allot_err *err)
{
    struct ccb_relay *relay = map_get(&target->relays, ad_text(result, ATTR_REQUEST_ID));
    const char *failure = ad_text(result, ATTR_ERROR_STRING);

    /* A caller that has its connection does not wait to hear so. */
    if (relay == NULL)
        return 0;
    if (!bytes_match(span_of(relay->connect_id), span_of(ad_text(result, ATTR_CLAIM_ID))))
        return err_set(err, "it answered a CCB request with the wrong connect id");
    end_relay(relay, ad_bool(result, ATTR_RESULT, false) ? NULL
                     : failure[0] != '\0'                ? failure
                                                         : "the daemon could not dial back");
    return 0;
}

static int hear_target(void *state, struct wire *wire, struct allot_err *err)
{
    struct ccb_target *target = state;
    struct ad_store *store = target->server->htcondor->store;
    const struct ad *ad = wire_get_ad(wire, store, err);
    int rc = ad != NULL ? 0 : -1;

    if (ad != NULL && ad_int(ad, ATTR_COMMAND, 0) == ALIVE) {
        struct ad_builder *echo = ad_begin(store);

        ad_set_int(echo, ATTR_COMMAND, ALIVE);
        wire_send_ad(wire, echo);
    } else if (ad != NULL) {
        rc = hear_result(target, ad, err);
    }
    ad_release(ad);
    return rc;
}

static void end_target(void *state)
{
    struct ccb_target *target = state;
    struct ccb_server *server = target->server;

    if (map_get(&server->targets, target->id) == target) {
        map_remove(&server->targets, target->id);
        reconnect_records_touch(server->records, target->id);
    }
    while (target->relays.first != NULL)
        end_relay(map_remove(&target->relays, target->relays.first->key),
                  "the daemon has left the broker");
    map_free(&target->relays, NULL);
    free(target->id);
    free(target);
}

/* NULL unless the peer has proved that it had this id. */
static const struct reconnect_record *old_record(const struct incoming_command *in,
                                                 const struct ad *registration)
{
    const char *id = strrchr(ad_text(registration, ATTR_CCBID), '#');
    const struct reconnect_record *record =
        id != NULL ? reconnect_records_find(in->htcondor->ccb_server->records, id + 1) : NULL;

    if (record == NULL ||
        !bytes_match(span_of(record->cookie), span_of(ad_text(registration, ATTR_CLAIM_ID))))
        return NULL;
    if (strcmp(record->address, in->peer->address) != 0 &&
        !config_bool(server_config(in->htcondor->server), KNOB_CCB_RECONNECT_ALLOWED_FROM_ANY_IP)) {
        log_refusal("the CCB id %s was given to %s, so %s gets a new one", id + 1, record->address,
                    in->peer->address);
        return NULL;
    }
    return record;
}

static struct ccb_target *add_target(struct ccb_server *server, struct cedar_connection *connection,
                                     int64_t id)
{
    struct ccb_target *target = xmalloc(sizeof(*target));
    const struct ccb_target *older;

    *target = (struct ccb_target){ server, connection, .id = xasprintf("%lld", (long long)id) };
    older = map_put(&server->targets, target->id, target);
    if (older != NULL)
        cedar_finish(older->connection, NULL);
    reconnect_records_touch(server->records, target->id);
    return target;
}

static const struct ad *get_opening(const struct incoming_command *in, struct allot_err *err)
{
    if (in->htcondor->ccb_server->contact_prefix == NULL) {
        err_set(err, "ENABLE_CCB_SERVER is false");
        return NULL;
    }
    wire_set_limit(in->wire, WIRE_STRANGER_MAX);
    return wire_get_ad(in->wire, in->htcondor->store, err);
}

static enum command_result handle_register(const struct incoming_command *in, struct allot_err *err)
{
    struct ccb_server *server = in->htcondor->ccb_server;
    const struct ad *registration = get_opening(in, err);
    const struct reconnect_record *record;
    struct ccb_target *target;
    struct ad_builder *reply;
    char *contact;

    if (registration == NULL)
        return COMMAND_FAILED;
    record = old_record(in, registration);
    ad_release(registration);
    server->reconnects += record != NULL;
    if (record == NULL)
        record = reconnect_records_add(server->records, in->peer->address);
    reply = ad_begin(in->htcondor->store);
    ad_set_int(reply, ATTR_COMMAND, CCB_REGISTER);
    ad_set_string(reply, ATTR_CLAIM_ID, record->cookie);
    target = add_target(server, in->connection, record->id);
    contact = xasprintf("%s%s", server->contact_prefix, target->id);
    ad_set_string(reply, ATTR_CCBID, contact);
    wire_send_ad(in->wire, reply);
    free(contact);
    cedar_set_deadline(in->connection, 0);
    *in->stream = (struct reply_stream){ .hear = hear_target, .end = end_target, .state = target };
    return COMMAND_ATTACHED;
}

/* Callers. */

struct waiting_caller {
    struct ad_store *store;
    struct cedar_connection *connection;
    struct ccb_relay *relay; /* NULL once it is answered */
};

static void answer_caller(void *context, const char *failure)
{
    struct waiting_caller *caller = context;
    struct ad_builder *reply = ad_begin(caller->store);

    caller->relay = NULL;
    ad_set_bool(reply, ATTR_RESULT, failure == NULL);
    ad_set_string(reply, ATTR_ERROR_STRING, failure != NULL ? failure : "");
    wire_send_ad(cedar_wire(caller->connection), reply);
    cedar_finish(caller->connection, NULL);
}

static void end_caller(void *state)
{
    ccb_relay_abandon(((struct waiting_caller *)state)->relay);
    free(state);
}

static enum command_result handle_request(const struct incoming_command *in, struct allot_err *err)
{
    const struct ad *ad = get_opening(in, err);
    struct waiting_caller *caller = xmalloc(sizeof(*caller));

    *caller = (struct waiting_caller){ .store = in->htcondor->store, .connection = in->connection };
    *in->stream = (struct reply_stream){ .end = end_caller, .state = caller };
    if (ad != NULL) {
        struct ccb_request request = { ad_text(ad, ATTR_CCBID), ad_text(ad, ATTR_CLAIM_ID),
                                       ad_text(ad, ATTR_MY_ADDRESS), ad_text(ad, ATTR_NAME) };

        caller->relay =
            ccb_relay_begin(in->htcondor->ccb_server, &request, answer_caller, caller, err);
    }
    ad_release(ad);
    if (caller->relay == NULL)
        answer_caller(caller, err->text);
    cedar_set_deadline(in->connection, CALLER_WAIT_S);
    return COMMAND_ATTACHED;
}

void ccb_server_register(command_table *table)
{
    static const struct command_entry commands[] = {
        { { CCB_REGISTER, "CCB_REGISTER", PERMIT_DAEMON,
            .alternatives = 1U << PERMIT_ADVERTISE_STARTD | 1U << PERMIT_ADVERTISE_SCHEDD |
                            1U << PERMIT_ADVERTISE_MASTER },
          handle_register,
          { 0 } },
        { RULE(CCB_REQUEST, READ), handle_request, { 0 } },
    };

    command_table_add(table, commands, ARRAY_SIZE(commands));
}

/* The server. */

bool ccb_server_owns(const struct ccb_server *server, const char *contact)
{
    return server->contact_prefix != NULL && text_starts(contact, server->contact_prefix);
}

static void import_files(struct reconnect_records *records, const char *given)
{
    char *pattern =
        xasprintf("%s%s", given, strstr(given, STOCK_FILE_SUFFIX) != NULL ? "" : STOCK_FILE_SUFFIX);
    struct allot_err err;
    glob_t found = { 0 };

    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (reconnect_records_import(records, found.gl_pathv[i], &err) == 0)
            log_info("took up the CCB ids in %s", found.gl_pathv[i]);
        else
            log_warning("some of CCB's targets will get new ids: %s", err.text);
    }
    globfree(&found);
    free(pattern);
}

static void open_records(struct ccb_server *server)
{
    struct server *core = server->htcondor->server;
    strvec patterns = config_list(server_config(core), KNOB_CCB_RECONNECT_FILE);
    char *path = server_state_path(core, RECORDS_FILE);

    server->records = reconnect_records_open(path, server_events(core));
    vec_foreach (pattern, &patterns)
        import_files(server->records, *pattern);
    strvec_free(&patterns);
    free(path);
}

/* Our address without its brackets, and without what holds only in our private network. */
static char *make_contact_prefix(const struct htcondor *htcondor)
{
    const char *alias = config_string(server_config(htcondor->server), KNOB_FULL_HOSTNAME);
    struct sinful own;
    char *address, *prefix;

    sinful_parse(htcondor->address, &own, NULL);
    own.private_address[0] = own.private_network[0] = '\0';
    address = sinful_format(&own, alias != NULL ? alias : "");
    prefix = xasprintf("%.*s#", (int)strlen(address) - 2, address + 1);
    free(address);
    return prefix;
}

void ccb_server_configure(struct ccb_server *server)
{
    const struct htcondor *htcondor = server->htcondor;
    bool is_enabled = htcondor->is_serving &&
                      config_bool(server_config(htcondor->server), KNOB_ENABLE_CCB_SERVER);

    free(server->contact_prefix);
    server->contact_prefix = is_enabled ? make_contact_prefix(htcondor) : NULL;
    if (is_enabled && server->records == NULL)
        open_records(server);
    for (struct map_entry *at = server->targets.first; at != NULL && !is_enabled; at = at->next)
        cedar_finish(((struct ccb_target *)at->value)->connection, NULL);
}

void ccb_server_tick(struct ccb_server *server, double now)
{
    double interval_s;

    if (server->records == NULL)
        return;
    interval_s =
        (double)config_int(server_config(server->htcondor->server), KNOB_CCB_SWEEP_INTERVAL);
    if (now >= server->swept_at + interval_s) {
        server->swept_at = now;
        map_foreach (target, &server->targets)
            reconnect_records_touch(server->records, target->key);
        reconnect_records_expire(server->records, now - 2 * interval_s);
    }
    reconnect_records_save(server->records);
}

void ccb_server_describe(const struct ccb_server *server, struct ad_builder *ad)
{
    if (server->contact_prefix == NULL)
        return;
    ad_set_int(ad, ATTR_CCB_ENDPOINTS_CONNECTED, (int64_t)map_count(&server->targets));
    ad_set_int(ad, ATTR_CCB_ENDPOINTS_REGISTERED,
               (int64_t)reconnect_records_count(server->records));
    ad_set_int(ad, ATTR_CCB_RECONNECTS, server->reconnects);
    ad_set_int(ad, ATTR_CCB_REQUESTS, server->requests);
    ad_set_int(ad, ATTR_CCB_REQUESTS_FAILED, server->failed);
    ad_set_int(ad, ATTR_CCB_REQUESTS_NOT_FOUND, server->not_found);
    ad_set_int(ad, ATTR_CCB_REQUESTS_SUCCEEDED, server->succeeded);
}

struct ccb_server *ccb_server_create(struct htcondor *htcondor)
{
    return xmemdup(&(struct ccb_server){ .htcondor = htcondor }, sizeof(struct ccb_server));
}

void ccb_server_destroy(struct ccb_server *server)
{
    reconnect_records_close(server->records);
    map_free(&server->targets, NULL);
    free(server->contact_prefix);
    free(server);
}
