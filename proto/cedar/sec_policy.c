#include "proto/cedar/sec_policy.h"

#include <string.h>

#include "proto/level_knob.h"

enum {
    SESSION_MAX_S = 86400
};

/* HTCondor reads only the first letter, and takes the booleans too. */
static const struct {
    const char *name;
    const char *initials;
} reqs[] = {
    [SEC_NEVER] = { "NEVER", "nf" },
    [SEC_OPTIONAL] = { "OPTIONAL", "o" },
    [SEC_PREFERRED] = { "PREFERRED", "p" },
    [SEC_REQUIRED] = { "REQUIRED", "ryt" },
};

const char *sec_req_name(enum sec_req req)
{
    return reqs[req].name;
}

static struct knob_name knob_of(const struct config *config, const char *level, const char *ending)
{
    return level_knob(config, (struct level_knobs){ KNOB_SEC_, ending, NULL }, level);
}

static int read_req(const struct config *config, const char *level, const char *ending,
                    enum sec_req *req, struct allot_err *err)
{
    struct knob_name knob = knob_of(config, level, ending);
    const char *text = config_string(config, knob.text);

    *req = SEC_OPTIONAL;
    if (text == NULL)
        return 0;
    for (size_t i = 0; i < ARRAY_SIZE(reqs); i++) {
        if (strchr(reqs[i].initials, ascii_lower(span_trim(span_of(text)).data[0])) != NULL) {
            *req = (enum sec_req)i;
            return 0;
        }
    }
    return config_fail(config, knob.text, err,
                       "\"%s\" is not REQUIRED, PREFERRED, OPTIONAL or NEVER", text);
}

static int read_ciphers(const struct config *config, const char *level, struct sec_policy *policy,
                        struct allot_err *err)
{
    struct knob_name knob = knob_of(config, level, "_CRYPTO_METHODS");
    const char *names = config_string(config, knob.text);

    if (names != NULL && strcasestr(names, "AES") == NULL)
        return config_fail(config, knob.text, err,
                           "it leaves out AES, the only cipher of sessions");
    policy->allows_blowfish = names == NULL || strcasestr(names, "BLOWFISH") != NULL;
    return 0;
}

static int64_t session_length(const struct config *config, const char *subsystem, const char *level)
{
    char *own = xasprintf(KNOB_SEC_ "%s_", subsystem);
    int64_t seconds = config_int(config, knob_of(config, level, "_SESSION_DURATION").text);

    if (seconds <= 0)
        seconds = config_int(
            config,
            level_knob(config, (struct level_knobs){ own, "_SESSION_DURATION", NULL }, level).text);
    free(own);
    return seconds > 0 && seconds < SESSION_MAX_S ? seconds : SESSION_MAX_S;
}

int sec_policy_read(const struct config *config, const char *subsystem, const char *level,
                    struct sec_policy *policy, struct allot_err *err)
{
    enum sec_req encryption, integrity, negotiation;
    bool is_sealed, is_stated;

    *policy = (struct sec_policy){ .session_s = session_length(config, subsystem, level) };
    if (read_req(config, level, "_AUTHENTICATION", &policy->authentication, err) < 0 ||
        read_req(config, level, "_ENCRYPTION", &encryption, err) < 0 ||
        read_req(config, level, "_INTEGRITY", &integrity, err) < 0 ||
        read_req(config, level, "_NEGOTIATION", &negotiation, err) < 0 ||
        read_ciphers(config, level, policy, err) < 0)
        return -1;
    if (policy->authentication != SEC_NEVER)
        policy->methods = method_list_parse(
            config_string(config, knob_of(config, level, "_AUTHENTICATION_METHODS").text));
    /* Up to 23.9, either of these two made HTCondor authenticate, and a site may count on that. */
    is_sealed = encryption == SEC_REQUIRED || integrity == SEC_REQUIRED;
    is_stated = config_bool(config, KNOB_LEGACY_ALLOW_SEMANTICS) ||
                config_string(config, knob_of(config, level, "_AUTHENTICATION").text) != NULL;
    policy->needs_handshake = is_sealed || negotiation == SEC_REQUIRED;
    policy->is_host_based = is_stated && !is_sealed && policy->authentication != SEC_REQUIRED;
    return 0;
}

void sec_warn(strvec *warnings, const struct config *config, const char *knob, const char *format,
              ...)
{
    struct buf text = { 0 };
    bool is_new = true;
    va_list args;

    buf_printf(&text, "%s: %s: ", config_origin(config, knob), knob);
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    vec_foreach (warning, warnings)
        is_new = is_new && strcmp(*warning, text.data) != 0;
    if (is_new)
        vec_push(warnings, buf_take(&text));
    buf_free(&text);
}
