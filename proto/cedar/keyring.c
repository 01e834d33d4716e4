#include "proto/cedar/token.h"

#include <dirent.h>
#include <jansson.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/map.h"
#include "classad/eval.h"
#include "pool/attr_names.h"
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
    VEC(struct token) tokens;
    const struct expr *revocation; /* or NULL */
    struct evaluator *evaluator;
};

typedef void secret_reader(struct keyring *keyring, const char *name, struct buf *content);

static void add_key(struct keyring *keyring, const char *name, struct buf *content)
{
    static const char mask[] = "\xde\xad\xbe\xef";
    size_t len = content->len;
    struct secret key;

    if (len == 0 || map_has(&keyring->keys, name))
        return;
    for (size_t i = 0; i < len; i++)
        content->data[i] = (char)(content->data[i] ^ mask[i % strlen(mask)]);
    /* This one began as the pool's password, which HTCondor has always doubled. */
    if (strcmp(name, POOL_KEY) == 0) {
        char *room = buf_reserve(content, len);

        memcpy(room, content->data, len);
        buf_commit(content, len);
    }
    key = derive_secret(bytes_in(content), span_of("htcondor"), "master jwt");
    map_put(&keyring->keys, name, xmemdup(&key, sizeof(key)));
    buf_printf(&keyring->key_names, "%s%s", keyring->key_names.len > 0 ? "," : "", name);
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

static void add_tokens(struct keyring *keyring, const char *name, struct buf *content)
{
    struct span rest = span_without_bom(bytes_in(content));
    struct span line;

    for (size_t number = 1; span_next_line(&rest, &line); number++) {
        line = span_trim(line);
        if (line.len > 0 && line.data[0] != '#' && !add_token(keyring, line))
            log_warning("token file %s: line %zu is not a token", name, number);
    }
}

static void read_secret_file(struct keyring *keyring, const char *path, const char *name,
                             secret_reader *add)
{
    struct buf content = { 0 };
    struct allot_err err;
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    if ((status.st_mode & S_IRWXO) != 0)
        log_warning("%s is not used, since it is open to every account", path);
    else if (file_read(path, SECRET_FILE_MAX, &content, &err) < 0)
        log_warning("%s", err.text);
    else
        add(keyring, name, &content);
    if (content.len > 0)
        explicit_bzero(content.data, content.len);
    buf_free(&content);
}

static int is_listed(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && !text_ends(entry->d_name, "~") &&
           strpbrk(entry->d_name, LIST_SEPARATORS) == NULL;
}

static void read_secret_dir(struct keyring *keyring, const char *dir, secret_reader *add)
{
    struct dirent **entries = NULL;
    int count = dir != NULL ? scandir(dir, &entries, is_listed, alphasort) : 0;

    for (int i = 0; i < count; i++) {
        char *path = path_join(dir, entries[i]->d_name);

        read_secret_file(keyring, path, entries[i]->d_name, add);
        free(path);
        free(entries[i]);
    }
    free(entries);
}

struct keyring *keyring_load(const struct config *config, struct ad_store *store)
{
    struct keyring *keyring = xcalloc(1, sizeof(*keyring));
    const char *pool_key = config_string(config, KNOB_SEC_TOKEN_POOL_SIGNING_KEY_FILE);

    keyring->store = store;
    keyring->revocation = config_expr(config, KNOB_SEC_TOKEN_REVOCATION_EXPR, store);
    keyring->evaluator = evaluator_create();
    if (pool_key != NULL)
        read_secret_file(keyring, pool_key, POOL_KEY, add_key);
    read_secret_dir(keyring, config_string(config, KNOB_SEC_PASSWORD_DIRECTORY), add_key);
    read_secret_dir(keyring, config_string(config, KNOB_SEC_TOKEN_SYSTEM_DIRECTORY), add_tokens);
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
    expr_release(keyring->revocation);
    evaluator_destroy(keyring->evaluator);
    free(keyring);
}

const char *keyring_key_names(const struct keyring *keyring)
{
    return buf_text(&keyring->key_names);
}

static bool is_revoked(const struct keyring *keyring, const struct token *token, int64_t now)
{
    evaluator_set_time(keyring->evaluator, now);
    return keyring->revocation != NULL &&
           value_is_true(eval_expr(keyring->evaluator, keyring->revocation, token->claims, NULL));
}

int keyring_sign(const struct keyring *keyring, struct token *token, int64_t now,
                 struct allot_err *err)
{
    const struct ad *claims = token->claims;
    const struct secret *key = map_get(&keyring->keys, ad_text(claims, ATTR_TOKEN_KEY_ID));
    struct buf signature = { 0 };

    if (key == NULL)
        return err_set(err, "there is no signing key named \"%s\"",
                       ad_text(claims, ATTR_TOKEN_KEY_ID));
    if (strcmp(ad_text(claims, ATTR_TOKEN_ALGORITHM), "HS256") != 0 ||
        *ad_text(claims, ATTR_TOKEN_ISSUER) == '\0' ||
        *ad_text(claims, ATTR_TOKEN_SUBJECT) == '\0' || *ad_text(claims, ATTR_TOKEN_ID) == '\0')
        return err_set(err, "the token lacks HS256, an issuer, a subject or an id");
    if (ad_bool(claims, ATTR_TOKEN_CAPABILITY, false))
        return err_set(err, "tokens whose rights are kept in a database are not supported");
    if (is_revoked(keyring, token, now))
        return err_set(err, "the token of %s is revoked", ad_text(claims, ATTR_TOKEN_SUBJECT));
    hmac_add(&signature, "SHA256", key, span_of(token->text));
    memcpy(token->signature.bytes, signature.data, SECRET_BYTES);
    buf_free(&signature);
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

static bool mint(const struct keyring *keyring, const char *issuer, const char *key_name,
                 int64_t now, struct token *token)
{
    struct buf id = { 0 }, text = { 0 };
    bool minted;

    random_hex(&id, TOKEN_ID_BYTES);
    add_json(&text, json_pack("{ssss}", "alg", "HS256", "kid", key_name));
    buf_putc(&text, '.');
    add_json(&text, json_pack("{sssssssIsI}", "iss", issuer, "sub", POOL_IDENTITY, "jti", id.data,
                              "iat", (json_int_t)now, "exp", (json_int_t)now + MINTED_LIFETIME_S));
    minted = token_parse(keyring->store, bytes_in(&text), token, NULL) == 0 &&
             keyring_sign(keyring, token, now, NULL) == 0;
    if (!minted)
        token_free(token);
    buf_free(&id);
    buf_free(&text);
    return minted;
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
    vec_foreach (name, &names)
        found =
            found || (map_has(&keyring->keys, *name) && mint(keyring, issuer, *name, now, token));
    strvec_free(&names);
    return found;
}
