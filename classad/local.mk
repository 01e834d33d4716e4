liballot_a_SOURCES += \
	classad/ad.c classad/ad.h \
	classad/ad_log.c classad/ad_log.h \
	classad/ad_prefetch.c classad/ad_prefetch.h \
	classad/ad_store.c classad/ad_store.h \
	classad/adfile.c classad/adfile.h \
	classad/adwriter.c \
	classad/arguments.c classad/arguments.h \
	classad/builder.c classad/builder.h \
	classad/builtin.c classad/builtin.h \
	classad/builtin_job.c \
	classad/builtin_list.c \
	classad/builtin_math.c \
	classad/builtin_reflect.c \
	classad/builtin_regexp.c \
	classad/builtin_string.c \
	classad/builtin_string_list.c \
	classad/builtin_time.c \
	classad/eval.c classad/eval.h \
	classad/evaluator.h \
	classad/expr.c classad/expr.h \
	classad/form_json.c \
	classad/form_new.c \
	classad/form_xml.c \
	classad/forms.h \
	classad/layout.c \
	classad/lexer.c classad/lexer.h \
	classad/name.c classad/name.h \
	classad/operators.c classad/operators.h \
	classad/parser.c classad/parser.h \
	classad/picker.c classad/picker.h \
	classad/preparsed.c classad/preparsed.h \
	classad/print.c classad/print.h \
	classad/regex.c classad/regex.h \
	classad/representation.h \
	classad/term.c classad/term.h \
	classad/times.c classad/times.h \
	classad/value.h
