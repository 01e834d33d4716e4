liballot_a_SOURCES += \
	base/mapfile.c base/mapfile.h \
	base/pattern.c base/pattern.h \
	base/spelling.c base/spelling.h \
	config/knobs_submit.c \
	queue/submit/accounting.c \
	queue/submit/admission.c queue/submit/admission.h \
	queue/submit/arguments.c \
	queue/submit/commands.c \
	queue/submit/description.c queue/submit/description.h \
	queue/submit/draft.c queue/submit/draft.h \
	queue/submit/files.c \
	queue/submit/items.c queue/submit/items.h \
	queue/submit/jdl.c queue/submit/jdl.h \
	queue/submit/requirements.c \
	queue/submit/resources.c \
	queue/submit/submit.c queue/submit/submit.h \
	queue/submit/transform.c queue/submit/transform.h \
	queue/submit/user_map.c queue/submit/user_map.h
