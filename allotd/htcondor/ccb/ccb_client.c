#include "allotd/htcondor/ccb/ccb_client.h"

#include "allotd/htcondor/ccb/ccb_server.h"

#define CALLER_NAME "allotd"

enum {
    CONNECT_ID_BYTES = 20
};

struct ccb_client {
    struct htcondor *htcondor;
    struct ccb_caller caller;
    struct map waiting; /* by connect id */
};

/* The connection and the broker's answer race, and only a failure makes the answer count. */
struct reverse_connect {
    struct ccb_client *client;
    char *connect_id;
    char *target_id;
    socket_handler *done;
    void *context;
    struct ccb_relay *relay;         /* if we are the broker, until it answers */
    struct cedar_connection *broker; /* if another is, until it hangs up */
    bool has_dialled;                /* as that one says */
};

static void cancel(void *request)
{
    struct reverse_connect *call = request;

    map_remove(&call->client->waiting, call->connect_id);
    ccb_relay_abandon(call->relay);
    cedar_destroy(call->broker);
    free(call->connect_id);
    free(call->target_id);
    free(call);
}

static void conclude(struct reverse_connect *call, int fd, const char *failure)
{
    socket_handler *done = call->done;
    void *context = call->context;

    cancel(call);
    done(context, fd, failure);
}

static void on_relayed(void *context, const char *failure)
{
    struct reverse_connect *call = context;

    call->relay = NULL;
    if (failure != NULL)
        conclude(call, -1, failure);
}

static void on_broker_opened(void *context, struct wire *wire)
{
    const struct reverse_connect *call = context;
    const struct htcondor *htcondor = call->client->htcondor;
    struct ad_builder *request = ad_begin(htcondor->store);

    ad_set_string(request, ATTR_CCBID, call->target_id);
    ad_set_string(request, ATTR_CLAIM_ID, call->connect_id);
    ad_set_string(request, ATTR_MY_ADDRESS, htcondor->is_serving ? htcondor->address : "");
    ad_set_string(request, ATTR_NAME, CALLER_NAME);
    wire_send_ad(wire, request);
}

static void on_broker_heard(void *context, struct wire *wire)
{
    struct reverse_connect *call = context;
    struct allot_err err;
    const struct ad *result = wire_get_ad(wire, call->client->htcondor->store, &err);

    call->has_dialled = result != NULL && ad_bool(result, ATTR_RESULT, false);
    cedar_finish(call->broker, call->has_dialled ? NULL
                               : result != NULL  ? ad_text(result, ATTR_ERROR_STRING)
                                                 : err.text);
    ad_release(result);
}

static void on_broker_closed(void *context, const char *failure)
{
    struct reverse_connect *call = context;

    call->broker = NULL;
    if (!call->has_dialled)
        conclude(call, -1, failure != NULL ? failure : "it hung up");
}

static int ask_other_broker(struct reverse_connect *call, struct span address,
                            struct allot_err *err)
{
    static const struct cedar_handlers handlers = {
        .opened = on_broker_opened,
        .heard = on_broker_heard,
        .closed = on_broker_closed,
    };
    char *text = span_dup(address);
    struct sinful broker;
    int rc = sinful_parse(text, &broker, err);

    free(text);
    if (rc < 0)
        return -1;
    broker.ccb_contacts[0] = '\0';
    call->broker =
        cedar_dial(&call->client->htcondor->options, &broker,
                   (struct outgoing_command){ CCB_REQUEST, .only_reads = true }, &handlers, call);
    return 0;
}

static int ask_own_broker(struct reverse_connect *call, struct allot_err *err)
{
    const struct htcondor *htcondor = call->client->htcondor;
    struct ccb_request request = { call->target_id, call->connect_id, htcondor->address,
                                   CALLER_NAME };

    call->relay = ccb_relay_begin(htcondor->ccb_server, &request, on_relayed, call, err);
    return call->relay != NULL ? 0 : -1;
}

static void *begin(void *self, const char *contact, socket_handler *done, void *context,
                   struct allot_err *err)
{
    struct ccb_client *client = self;
    const char *mark = strrchr(contact, '#');
    struct buf connect_id = { 0 };
    struct reverse_connect *call;

    if (mark == NULL || !client->htcondor->is_serving) {
        err_set(err, mark == NULL ? "its contact has no id"
                                  : "allotd takes no connections from HTCondor's daemons");
        return NULL;
    }
    random_hex(&connect_id, CONNECT_ID_BYTES);
    call = xmalloc(sizeof(*call));
    *call = (struct reverse_connect){ client, buf_take(&connect_id), xstrdup(mark + 1), done,
                                      .context = context };
    map_put(&client->waiting, call->connect_id, call);
    if ((ccb_server_owns(client->htcondor->ccb_server, contact)
             ? ask_own_broker(call, err)
             : ask_other_broker(call, (struct span){ contact, (size_t)(mark - contact) }, err)) ==
        0)
        return call;
    cancel(call);
    return NULL;
}

/* Whoever this is, the handshake that follows is that of any connection that we dial. */
static enum command_result handle_reverse_connect(const struct incoming_command *in,
                                                  struct allot_err *err)
{
    const struct ad *ad = wire_get_ad(in->wire, in->htcondor->store, err);
    struct reverse_connect *call;
    int fd;

    if (ad == NULL)
        return COMMAND_FAILED;
    call = map_get(&in->htcondor->ccb_client->waiting, ad_text(ad, ATTR_CLAIM_ID));
    ad_release(ad);
    if (call == NULL || wire_is_sealed(in->wire))
        return err_set(err, "it dialled back for a CCB request that nobody waits for");
    if ((fd = cedar_take_socket(in->connection)) < 0)
        return err_sys(err, "cannot keep its socket");
    conclude(call, fd, NULL);
    return COMMAND_CLOSE;
}

void ccb_client_register(command_table *table)
{
    vec_push(table, (struct command_entry){
                        OPEN_RULE(CCB_REVERSE_CONNECT, READ), handle_reverse_connect, { 0 } });
}

const struct ccb_caller *ccb_client_caller(const struct ccb_client *client)
{
    return &client->caller;
}

struct ccb_client *ccb_client_create(struct htcondor *htcondor)
{
    struct ccb_client *client = xmalloc(sizeof(*client));

    *client = (struct ccb_client){ .htcondor = htcondor, .caller = { begin, cancel, client } };
    return client;
}

void ccb_client_destroy(struct ccb_client *client)
{
    map_free(&client->waiting, NULL);
    free(client);
}
