#include "proto/cedar/blowfish.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>

#include "proto/cedar/crypto.h"

struct blowfish {
    OSSL_LIB_CTX *library;
    OSSL_PROVIDER *provider;
    EVP_CIPHER *cipher;
};

struct blowfish *blowfish_load(struct allot_err *err)
{
    struct blowfish *blowfish = xcalloc(1, sizeof(*blowfish));

    blowfish->library = must_alloc(OSSL_LIB_CTX_new());
    blowfish->provider = OSSL_PROVIDER_load(blowfish->library, "legacy");
    blowfish->cipher = EVP_CIPHER_fetch(blowfish->library, "BF-CFB", NULL);
    if (blowfish->cipher != NULL)
        return blowfish;
    ERR_clear_error();
    blowfish_unload(blowfish);
    err_set(err, "OpenSSL's legacy provider, which has Blowfish, is missing");
    return NULL;
}

void blowfish_unload(struct blowfish *blowfish)
{
    if (blowfish == NULL)
        return;
    EVP_CIPHER_free(blowfish->cipher);
    if (blowfish->provider != NULL)
        OSSL_PROVIDER_unload(blowfish->provider);
    OSSL_LIB_CTX_free(blowfish->library);
    free(blowfish);
}

void blowfish_decrypt(const struct blowfish *blowfish, struct span key, struct span ciphertext,
                      struct buf *out)
{
    static const unsigned char no_iv[EVP_MAX_IV_LENGTH];
    EVP_CIPHER_CTX *context = must_alloc(EVP_CIPHER_CTX_new());
    int len = 0;

    crypto_must(EVP_DecryptInit_ex2(context, blowfish->cipher, NULL, NULL, NULL));
    crypto_must(EVP_CIPHER_CTX_set_key_length(context, (int)key.len));
    crypto_must(EVP_DecryptInit_ex2(context, NULL, (const unsigned char *)key.data, no_iv, NULL));
    crypto_must(EVP_DecryptUpdate(context, (unsigned char *)buf_reserve(out, ciphertext.len), &len,
                                  (const unsigned char *)ciphertext.data, (int)ciphertext.len));
    buf_commit(out, (size_t)len);
    EVP_CIPHER_CTX_free(context);
}
