#include "proto/etcd/etcd_settings.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

static bool is_loopback(const char *host)
{
    return strcmp(host, "localhost") == 0 || strcmp(host, "::1") == 0 ||
           (address_is_numeric(host) && text_starts(host, "127."));
}

/* Whoever can write to etcd can change any job, so plain HTTP never leaves the machine. */
static int parse_endpoint(char *url, struct etcd_endpoint *endpoint, struct allot_err *err)
{
    endpoint->uses_tls = text_starts(url, "https://");
    if (text_ends(url, "/"))
        url[strlen(url) - 1] = '\0';
    if ((!endpoint->uses_tls && !text_starts(url, "http://")) ||
        address_parse(strchr(url, '/') + 2, &endpoint->address, NULL) < 0 ||
        !text_ends(url, strrchr(endpoint->address.text, ':')))
        return err_set(err, "\"%s\" is not https://HOST:PORT", url);
    if (!endpoint->uses_tls && !is_loopback(endpoint->address.host))
        return err_set(err, "%s is not on loopback, so it must be https", url);
    return 0;
}

static int read_endpoints(struct etcd_settings *settings, const struct config *config,
                          struct allot_err *err)
{
    strvec urls = config_list(config, KNOB_ETCD_ENDPOINTS);
    struct allot_err cause = { "it names no member" };
    struct etcd_endpoint endpoint;
    bool is_whole;

    for (size_t i = 0; i < urls.count && parse_endpoint(urls.items[i], &endpoint, &cause) == 0; i++)
        vec_push(&settings->endpoints, endpoint);
    is_whole = urls.count > 0 && settings->endpoints.count == urls.count;
    strvec_free(&urls);
    return is_whole ? 0 : config_fail(config, KNOB_ETCD_ENDPOINTS, err, "%s", cause.text);
}

static int read_tls(struct etcd_settings *settings, const struct config *config,
                    struct allot_err *err)
{
    const char *ca_file = config_string(config, KNOB_ETCD_CA_FILE);
    const char *certificate = config_string(config, KNOB_ETCD_CERT);
    const char *key = config_string(config, KNOB_ETCD_KEY);
    bool is_needed = false;
    SSL_CTX *trial;

    vec_foreach (endpoint, &settings->endpoints)
        is_needed |= endpoint->uses_tls;
    if (!is_needed)
        return 0;
    if (ca_file == NULL || certificate == NULL)
        return config_fail(config, KNOB_ETCD_ENDPOINTS, err,
                           "https needs ETCD_CA_FILE and ETCD_CERT");
    settings->ca_file = xstrdup(ca_file);
    settings->certificate = xstrdup(certificate);
    settings->key = xstrdup(key != NULL ? key : certificate);
    if ((trial = etcd_settings_load_tls(settings, err)) == NULL)
        return -1;
    SSL_CTX_free(trial);
    return 0;
}

struct etcd_settings *etcd_settings_read(const struct config *config, const char *local_name,
                                         struct allot_err *err)
{
    struct etcd_settings *settings = xcalloc(1, sizeof(*settings));
    const char *prefix = config_string(config, KNOB_ETCD_PREFIX);

    settings->prefix =
        xasprintf("%s%s%s/", prefix != NULL ? prefix : "", local_name != NULL ? "." : "",
                  local_name != NULL ? local_name : "");
    settings->lease_s = config_int(config, KNOB_ETCD_LEASE_DURATION);
    settings->journal_bytes = config_int(config, KNOB_ETCD_JOURNAL_MB) << 20;
    if (read_endpoints(settings, config, err) == 0 && read_tls(settings, config, err) == 0)
        return settings;
    etcd_settings_destroy(settings);
    return NULL;
}

void etcd_settings_destroy(struct etcd_settings *settings)
{
    if (settings == NULL)
        return;
    vec_free(&settings->endpoints);
    free(settings->prefix);
    free(settings->ca_file);
    free(settings->certificate);
    free(settings->key);
    free(settings);
}

SSL_CTX *etcd_settings_load_tls(const struct etcd_settings *settings, struct allot_err *err)
{
    SSL_CTX *tls = must_alloc(SSL_CTX_new(TLS_client_method()));

    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, NULL);
    if (SSL_CTX_load_verify_file(tls, settings->ca_file) != 1)
        err_set(err, "ETCD_CA_FILE: cannot read a PEM certificate from %s", settings->ca_file);
    else if (SSL_CTX_use_certificate_chain_file(tls, settings->certificate) != 1 ||
             SSL_CTX_use_PrivateKey_file(tls, settings->key, SSL_FILETYPE_PEM) != 1)
        err_set(err, "ETCD_CERT: cannot read a PEM certificate from %s with its key from %s",
                settings->certificate, settings->key);
    else
        return tls;
    ERR_clear_error();
    SSL_CTX_free(tls);
    return NULL;
}
