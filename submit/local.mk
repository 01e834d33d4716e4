liballot_a_SOURCES += \
	submit/accounting.c \
	submit/admission.c submit/admission.h \
	submit/description.c submit/description.h \
	submit/draft.c submit/draft.h \
	submit/files.c \
	submit/item_table.c submit/item_table.h \
	submit/items.c submit/items.h \
	submit/jdl.c submit/jdl.h \
	submit/job_arguments.c \
	submit/job_review.c submit/job_review.h \
	submit/job_size.c submit/job_size.h \
	submit/requirements.c \
	submit/resource_requests.c \
	submit/retry_requests.c \
	submit/simple_commands.c \
	submit/sizes.c submit/sizes.h \
	submit/submit.c submit/submit.h \
	submit/transform.c submit/transform.h
