#include "proto/cedar/token.h"

#include <dirent.h>
#include <jansson.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/map.h"
#include "classad/eval.h"
#include "pool/attr_names.h"
#include "proto/cedar/sec_policy.h"
#include "proto/cedar/wire_ad.h"

#define POOL_KEY "POOL"

enum {
    SECRET_FILE_MAX = 1 << 20,
    MINTED_LIFETIME_S = 60,
    TOKEN_ID_BYTES = 16,
};

struct keyring {
    struct ad_store *store;
    struct map keys; /* a key's name to the struct secret that signs with it */
    struct buf key_names;
    struct buf password;
    VEC(struct token) tokens;
    int64_t max_age_s;             /* no limit unless it is positive */
    const struct expr *revocation; /* or NULL */
    struct evaluator *evaluator;
};

/* The files that one knob names, as they are read. */
struct secret_source {
    struct keyring *keyring;
    const struct config *config;
    const char *knob;
    void (*add)(const struct secret_source *source, const char *name, struct buf *content);
    strvec *warnings;
};

static void wipe(struct buf *secret)
{
    if (secret->len > 0)
        explicit_bzero(secret->data, secret->len);
    buf_free(secret);
}

static void unscramble(struct buf *content)
{
    static const char mask[] = "\xde\xad\xbe\xef";

    for (size_t i = 0; i < content->len; i++)
        content->data[i] = (char)(content->data[i] ^ mask[i % strlen(mask)]);
}

/* Appends the pool's key, or its password, which ends at a NUL. HTCondor has always doubled both.
 */
static void add_doubled(struct buf *out, struct buf *content, bool is_password)
{
    size_t len = is_password ? strlen(buf_text(content)) : content->len;

    unscramble(content);
    if (is_password)
        len = strnlen(buf_text(content), len);
    buf_add(out, buf_text(content), len);
    buf_add(out, buf_text(content), len);
}

static void put_key(struct keyring *keyring, const char *name, struct span material)
{
    struct secret key;

    if (material.len == 0)
        return;
    key = derive_secret(material, span_of("htcondor"), "master jwt");
    map_put(&keyring->keys, name, xmemdup(&key, sizeof(key)));
    buf_printf(&keyring->key_names, "%s%s", keyring->key_names.len > 0 ? "," : "", name);
}

static void add_password(const struct secret_source *source, const char *name, struct buf *content)
{
    (void)name;
    add_doubled(&source->keyring->password, content, true);
}

static void add_pool_key(const struct secret_source *source, const char *name, struct buf *content)
{
    struct buf material = { 0 };

    add_doubled(&material, content,
                config_bool(source->config, KNOB_SEC_TOKEN_POOL_SIGNING_KEY_IS_PASSWORD));
    put_key(source->keyring, name, bytes_in(&material));
    wipe(&material);
}

/* POOL comes only from the file of its own knob. */
static void add_key(const struct secret_source *source, const char *name, struct buf *content)
{
    unscramble(content);
    if (strcmp(name, POOL_KEY) != 0)
        put_key(source->keyring, name, bytes_in(content));
}

static bool add_token(struct keyring *keyring, struct span line)
{
    const char *dot = memrchr(line.data, '.', line.len);
    struct span text = { line.data, dot != NULL ? (size_t)(dot - line.data) : 0 };
    struct buf signature = { 0 };
    struct token token;
    bool is_token = dot != NULL && base64_read(&signature, span_after(line, text.len + 1)) &&
                    signature.len == SECRET_BYTES &&
                    token_parse(keyring->store, text, &token, NULL) == 0;

    if (is_token) {
        memcpy(token.signature.bytes, signature.data, SECRET_BYTES);
        vec_push(&keyring->tokens, token);
    }
    buf_free(&signature);
    return is_token;
}

static void add_tokens(const struct secret_source *source, const char *name, struct buf *content)
{
    struct span rest = span_without_bom(bytes_in(content));
    struct span line;

    for (size_t number = 1; span_next_line(&rest, &line); number++) {
        line = span_trim(line);
        if (line.len > 0 && line.data[0] != '#' && !add_token(source->keyring, line))
            sec_warn(source->warnings, source->config, source->knob,
                     "token file %s: line %zu is not a token", name, number);
    }
}

static void read_secret_file(const struct secret_source *source, const char *path, const char *name)
{
    struct buf content = { 0 };
    struct allot_err err;
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    if ((status.st_mode & S_IRWXO) != 0)
        sec_warn(source->warnings, source->config, source->knob,
                 "%s is not used, since it is open to every account", path);
    else if (file_read(path, SECRET_FILE_MAX, &content, &err) < 0)
        sec_warn(source->warnings, source->config, source->knob, "%s", err.text);
    else
        source->add(source, name, &content);
    wipe(&content);
}

static int is_listed(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && !text_ends(entry->d_name, "~") &&
           strpbrk(entry->d_name, LIST_SEPARATORS) == NULL;
}

static void read_secret_dir(const struct secret_source *source, const char *dir)
{
    struct dirent **entries = NULL;
    int count = scandir(dir, &entries, is_listed, alphasort);

    for (int i = 0; i < count; i++) {
        char *path = path_join(dir, entries[i]->d_name);

        read_secret_file(source, path, entries[i]->d_name);
        free(path);
        free(entries[i]);
    }
    free(entries);
}

struct keyring *keyring_load(const struct config *config, struct ad_store *store, strvec *warnings)
{
    struct keyring *keyring = xcalloc(1, sizeof(*keyring));
    const struct secret_source files[] = {
        { keyring, config, KNOB_SEC_PASSWORD_FILE, add_password, warnings },
        { keyring, config, KNOB_SEC_TOKEN_POOL_SIGNING_KEY_FILE, add_pool_key, warnings },
    };
    const struct secret_source dirs[] = {
        { keyring, config, KNOB_SEC_PASSWORD_DIRECTORY, add_key, warnings },
        { keyring, config, KNOB_SEC_TOKEN_DIRECTORY, add_tokens, warnings },
        { keyring, config, KNOB_SEC_TOKEN_SYSTEM_DIRECTORY, add_tokens, warnings },
    };

    keyring->store = store;
    keyring->max_age_s = config_int(config, KNOB_SEC_TOKEN_MAX_AGE);
    keyring->revocation = config_expr(config, KNOB_SEC_TOKEN_REVOCATION_EXPR, store);
    if (keyring->revocation == NULL)
        keyring->revocation = config_expr(config, KNOB_SEC_TOKEN_BLACKLIST_EXPR, store);
    keyring->evaluator = evaluator_create();
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        if (config_string(config, files[i].knob) != NULL)
            read_secret_file(&files[i], config_string(config, files[i].knob), POOL_KEY);
    }
    for (size_t i = 0; i < ARRAY_SIZE(dirs); i++) {
        if (config_string(config, dirs[i].knob) != NULL)
            read_secret_dir(&dirs[i], config_string(config, dirs[i].knob));
    }
    return keyring;
}

void keyring_destroy(struct keyring *keyring)
{
    if (keyring == NULL)
        return;
    vec_foreach (token, &keyring->tokens)
        token_free(token);
    vec_free(&keyring->tokens);
    map_free(&keyring->keys, free);
    buf_free(&keyring->key_names);
    wipe(&keyring->password);
    expr_release(keyring->revocation);
    evaluator_destroy(keyring->evaluator);
    free(keyring);
}

const char *keyring_key_names(const struct keyring *keyring)
{
    return buf_text(&keyring->key_names);
}

const char *keyring_other_issuer(const struct keyring *keyring, const char *issuer)
{
    vec_foreach (own, &keyring->tokens) {
        if (strcmp(ad_text(own->claims, ATTR_TOKEN_ISSUER), issuer) == 0)
            return NULL;
    }
    return keyring->tokens.count > 0 ? ad_text(keyring->tokens.items[0].claims, ATTR_TOKEN_ISSUER)
                                     : NULL;
}

struct span keyring_password(const struct keyring *keyring)
{
    return bytes_in(&keyring->password);
}

/* As in HTCondor, only false lets a token pass: undefined and error do not. */
static bool is_revoked(const struct keyring *keyring, const struct token *token, int64_t now)
{
    bool truth;

    if (keyring->revocation == NULL)
        return false;
    evaluator_set_time(keyring->evaluator, now);
    return !value_to_bool(eval_expr(keyring->evaluator, keyring->revocation, token->claims, NULL),
                          &truth) ||
           truth;
}

static int sign(const struct keyring *keyring, struct token *token, struct allot_err *err)
{
    const char *key_name = ad_text(token->claims, ATTR_TOKEN_KEY_ID);
    const struct secret *key = map_get(&keyring->keys, key_name);
    struct buf signature = { 0 };

    if (key == NULL)
        return err_set(err, "there is no signing key named \"%s\"", key_name);
    hmac_add(&signature, "SHA256", BYTES_OF(key->bytes), span_of(token->text));
    memcpy(token->signature.bytes, signature.data, SECRET_BYTES);
    wipe(&signature);
    return 0;
}

int keyring_accept(const struct keyring *keyring, struct token *token, int64_t now,
                   struct allot_err *err)
{
    const struct ad *claims = token->claims;

    if (strcmp(ad_text(claims, ATTR_TOKEN_ALGORITHM), "HS256") != 0 ||
        *ad_text(claims, ATTR_TOKEN_ISSUER) == '\0' ||
        *ad_text(claims, ATTR_TOKEN_SUBJECT) == '\0' || *ad_text(claims, ATTR_TOKEN_ID) == '\0')
        return err_set(err, "the token lacks HS256, an issuer, a subject or an id");
    if (ad_bool(claims, ATTR_TOKEN_CAPABILITY, false))
        return err_set(err, "tokens whose rights are kept in a database are not supported");
    if (is_revoked(keyring, token, now))
        return err_set(err, "the token of %s is revoked", ad_text(claims, ATTR_TOKEN_SUBJECT));
    return sign(keyring, token, err);
}

int keyring_check_age(const struct keyring *keyring, const struct token *token, int64_t now,
                      struct allot_err *err)
{
    const char *subject = ad_text(token->claims, ATTR_TOKEN_SUBJECT);

    if (token_expiry(token) <= now)
        return err_set(err, "the token of %s has expired", subject);
    if (keyring->max_age_s > 0 &&
        ad_int(token->claims, ATTR_TOKEN_ISSUED_AT, now) < now - keyring->max_age_s)
        return err_set(err, "the token of %s is older than " KNOB_SEC_TOKEN_MAX_AGE, subject);
    return 0;
}

/* Frees the object. */
static void add_json(struct buf *text, json_t *object)
{
    char *json = json_dumps(object, JSON_COMPACT | JSON_SORT_KEYS);

    if (json != NULL) /* else a name was not UTF-8, and the token will not parse */
        base64_add(text, span_of(json), BASE64_URL);
    free(json);
    json_decref(object);
}

static void add_claims(struct buf *text, const struct token_order *order, int64_t now)
{
    struct span rest = span_of(order->levels), level;
    struct buf id = { 0 }, scope = { 0 };
    json_t *expiry = order->lifetime_s >= 0 ? json_integer(now + order->lifetime_s) : NULL;

    random_hex(&id, TOKEN_ID_BYTES);
    while (span_next_word(&rest, LIST_SEPARATORS, &level))
        buf_printf(&scope, "%s" SCOPE_PREFIX "%.*s", scope.len > 0 ? " " : "", SPAN_ARGS(level));
    add_json(text, json_pack("{ss ss ss sI so* ss*}", ATTR_TOKEN_ISSUER, order->issuer,
                             ATTR_TOKEN_SUBJECT, order->subject, ATTR_TOKEN_ID, id.data,
                             ATTR_TOKEN_ISSUED_AT, (json_int_t)now, ATTR_TOKEN_EXPIRY, expiry,
                             ATTR_TOKEN_SCOPE, scope.data));
    buf_free(&id);
    buf_free(&scope);
}

static int mint(const struct keyring *keyring, const struct token_order *order, int64_t now,
                struct token *token, struct allot_err *err)
{
    struct buf text = { 0 };
    int rc;

    *token = (struct token){ 0 };
    add_json(&text, json_pack("{ss ss}", ATTR_TOKEN_ALGORITHM, "HS256", ATTR_TOKEN_KEY_ID,
                              order->key_name));
    buf_putc(&text, '.');
    add_claims(&text, order, now);
    rc = token_parse(keyring->store, bytes_in(&text), token, err);
    if (rc == 0 && (rc = sign(keyring, token, err)) < 0)
        token_free(token);
    buf_free(&text);
    return rc;
}

int keyring_issue(const struct keyring *keyring, const struct token_order *order, int64_t now,
                  struct buf *line, struct allot_err *err)
{
    struct token token;

    if (mint(keyring, order, now, &token, err) < 0)
        return -1;
    buf_printf(line, "%s.", token.text);
    base64_add(line, BYTES_OF(token.signature.bytes), BASE64_URL);
    token_free(&token);
    return 0;
}

static bool copy_own(const struct keyring *keyring, const char *issuer, const char *key_name,
                     int64_t now, struct token *token)
{
    vec_foreach (own, &keyring->tokens) {
        if (strcmp(ad_text(own->claims, ATTR_TOKEN_ISSUER), issuer) == 0 &&
            strcmp(ad_text(own->claims, ATTR_TOKEN_KEY_ID), key_name) == 0 &&
            token_expiry(own) > now) {
            *token = (struct token){ xstrdup(own->text), ad_keep(own->claims), own->signature };
            return true;
        }
    }
    return false;
}

bool keyring_choose(const struct keyring *keyring, const char *issuer, const char *key_names,
                    int64_t now, struct token *token)
{
    strvec names = text_split(*key_names != '\0' ? key_names : POOL_KEY, LIST_SEPARATORS);
    bool found = false;

    *token = (struct token){ 0 };
    vec_foreach (name, &names)
        found = found || copy_own(keyring, issuer, *name, now, token);
    vec_foreach (name, &names) {
        struct token_order order = { issuer, *name, POOL_IDENTITY, "", MINTED_LIFETIME_S };

        found = found || mint(keyring, &order, now, token, NULL) == 0;
    }
    strvec_free(&names);
    return found;
}
