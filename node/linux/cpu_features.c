#include "node/linux/cpu_features.h"

#include "node/linux/sysfile.h"
#include "pool/attr_names.h"

/* What each level of the x86-64 psABI adds to the one before, in the kernel's words. */
static const char *const levels[] = {
    "lm sse2",
    "cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3",
    "abm avx avx2 bmi1 bmi2 f16c fma movbe xsave",
    "avx512bw avx512cd avx512dq avx512f avx512vl",
};

static const char *const published_flags[] = {
    "ssse3", "sse4_1", "sse4_2", "avx", "avx2", "avx512f", "avx512dq", "avx512_vnni",
};

char *cpu_features_read(void)
{
    struct buf text = { 0 };
    const char *end;

    sysfile_read(&text, "/proc/cpuinfo");
    end = strstr(buf_text(&text), "\n\n");
    if (end != NULL)
        buf_truncate(&text, (size_t)(end - text.data));
    return buf_take(&text);
}

static bool has_all(const char *flags, const char *wanted)
{
    strvec words = text_split(wanted, " ");
    bool has = true;

    vec_foreach (word, &words)
        has &= list_has_word(flags, *word);
    strvec_free(&words);
    return has;
}

static void describe_flags(const char *flags, struct ad_builder *ad)
{
    for (size_t i = 0; i < ARRAY_SIZE(levels) && has_all(flags, levels[i]); i++) {
        char *level = xasprintf("x86_64-v%zu", i + 1);

        ad_set_string(ad, ATTR_MICROARCH, level);
        free(level);
    }
    for (size_t i = 0; i < ARRAY_SIZE(published_flags); i++) {
        char *name = xasprintf("has_%s", published_flags[i]);

        if (list_has_word(flags, published_flags[i]))
            ad_set_bool(ad, name, true);
        free(name);
    }
}

void cpu_features_describe(const char *cpu_info, struct ad_builder *ad)
{
    static const char *const numbers[][2] = { { "cpu family", ATTR_CPU_FAMILY },
                                              { "model", ATTR_CPU_MODEL_NUMBER },
                                              { "cache size", ATTR_CPU_CACHE_SIZE } };
    struct span rest = span_of(cpu_info), line, key;

    while (span_next_line(&rest, &line)) {
        char *value;

        if (!span_next_word(&line, ":", &key) || line.len == 0)
            continue;
        value = span_dup(span_after(line, 1));
        if (span_equals(span_trim(key), "flags"))
            describe_flags(value, ad);
        for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
            if (span_equals(span_trim(key), numbers[i][0]))
                ad_set_int(ad, numbers[i][1], strtol(value, NULL, 10));
        }
        free(value);
    }
}
