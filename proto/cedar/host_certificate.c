#include "proto/cedar/host_certificate.h"

#include <errno.h>
#include <openssl/err.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "config/inspect.h"
#include "proto/level_knob.h"
#include "proto/tls/pem.h"
#include "proto/tls/x509.h"

enum {
    CA_DAYS = 10 * 365,
    HOST_DAYS = 2 * 365,
};

/* Where a certificate and its key are kept, and whose it is. */
struct pair_place {
    const char *certificate;
    const char *key;
    const char *name;
};

static bool is_missing(const char *path)
{
    return euidaccess(path, F_OK) < 0 && errno == ENOENT;
}

static int write_file(const char *path, const struct pem *content, struct allot_err *err)
{
    char *dir = path_dir(path);
    int rc = dir_make(dir, 0755, err) < 0 ? -1 : pem_write(path, content, err);

    free(dir);
    return rc;
}

static int get_key(const char *path, struct pem *pair, struct allot_err *err)
{
    if (is_missing(path)) {
        pair->key = x509_make_key();
        return write_file(path, pair, err);
    }
    if (pem_read(path, pair, err) < 0)
        return -1;
    return pair->key != NULL ? 0 : err_set(err, "%s holds no private key", path);
}

static X509 *begin(struct pem *pair, const char *name, int days)
{
    X509 *certificate = x509_begin(pair->key, days);

    vec_push(&pair->certificates, certificate);
    x509_add_to_subject(certificate, NID_organizationName, "condor");
    x509_add_to_subject(certificate, NID_commonName, name);
    return certificate;
}

static int get_authority(struct pair_place place, struct pem *ca, struct allot_err *err)
{
    X509 *root;

    if (!is_missing(place.certificate)) {
        if (pem_read_certificates(place.certificate, ca, err) < 0 ||
            pem_read(place.key, ca, err) < 0)
            return -1;
        if (ca->key == NULL || X509_check_private_key(ca->certificates.items[0], ca->key) != 1)
            return err_set(err, "%s is not the key of %s", place.key, place.certificate);
        return 0;
    }
    if (get_key(place.key, ca, err) < 0)
        return -1;
    root = begin(ca, place.name, CA_DAYS);
    if (!x509_add_extension(root, root, NID_basic_constraints, "critical,CA:TRUE") ||
        !x509_add_extension(root, root, NID_key_usage, "critical,keyCertSign") ||
        !x509_sign(root, root, ca->key))
        return err_openssl(err, "cannot make the CA's certificate");
    return write_file(place.certificate, &(struct pem){ .certificates = ca->certificates }, err);
}

static int make_leaf(struct pair_place place, const struct pem *ca, struct pem *host,
                     struct allot_err *err)
{
    const strvec names = { .items = (char *[]){ (char *)place.name }, .count = 1 };
    X509 *root = ca->certificates.items[0], *leaf;

    if (get_key(place.key, host, err) < 0)
        return -1;
    leaf = begin(host, place.name, HOST_DAYS);
    if (!x509_add_extension(leaf, root, NID_basic_constraints, "critical,CA:FALSE") ||
        !x509_add_extension(leaf, root, NID_ext_key_usage, "serverAuth") ||
        !x509_add_hosts(leaf, &names) || !x509_sign(leaf, root, ca->key))
        return err_openssl(err, "cannot make the certificate");
    /* A client notes the CA in known_hosts, so the chain must show it. */
    X509_up_ref(root);
    vec_push(&host->certificates, root);
    return write_file(place.certificate, &(struct pem){ .certificates = host->certificates }, err);
}

static bool is_wanted(const struct config *config, const char *path)
{
    strvec listed = config_list(config, KNOB_AUTH_SSL_SERVER_CERTFILE);
    bool is_listed = false, has_any = false;

    vec_foreach (file, &listed) {
        is_listed = is_listed || strcmp(*file, path) == 0;
        has_any = has_any || !is_missing(*file);
    }
    strvec_free(&listed);
    return is_listed && !has_any && config_bool(config, KNOB_COLLECTOR_BOOTSTRAP_SSL_CERTIFICATE);
}

static bool read_place(const struct config *config, struct pair_place knobs,
                       struct pair_place *place)
{
    *place =
        (struct pair_place){ config_string(config, knobs.certificate),
                             config_string(config, knobs.key), config_string(config, knobs.name) };
    return place->certificate != NULL && place->key != NULL && place->name != NULL;
}

void host_certificate_bootstrap(const struct config *config)
{
    static const struct pair_place ca_knobs = { KNOB_TRUST_DOMAIN_CAFILE, KNOB_TRUST_DOMAIN_CAKEY,
                                                KNOB_TRUST_DOMAIN };
    static const struct pair_place host_knobs = { KNOB_AUTH_SSL_AUTOGENERATE_CERTFILE,
                                                  KNOB_AUTH_SSL_AUTOGENERATE_KEYFILE,
                                                  KNOB_HOST_ALIAS };
    struct config *view = config_view(config, SUBSYSTEM_COLLECTOR);
    struct pair_place of_ca, of_host;
    struct pem ca = { 0 }, host = { 0 };
    struct allot_err err;

    if (strcmp(front_subsystem(config), SUBSYSTEM_COLLECTOR) == 0 &&
        read_place(view, ca_knobs, &of_ca) && read_place(view, host_knobs, &of_host) &&
        is_wanted(view, of_host.certificate)) {
        if (get_authority(of_ca, &ca, &err) == 0 && make_leaf(of_host, &ca, &host, &err) == 0)
            log_info("made %s for the SSL method", of_host.certificate);
        else
            log_warning("the SSL method has no certificate: %s", err.text);
    }
    ERR_clear_error(); /* else the next TLS connection would take them for its own */
    pem_free(&ca);
    pem_free(&host);
    config_destroy(view);
}
