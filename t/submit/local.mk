bats_tests += t/submit/files.bats
EXTRA_DIST += t/submit/cases

unit_tests += t/submit/admission.t t/submit/commands.t t/submit/jdl.t
t_submit_admission_t_SOURCES = t/submit/admission.c t/submit/fixture.c t/submit/fixture.h
t_submit_admission_t_LDADD = $(UNIT_LIBS)
t_submit_commands_t_SOURCES = t/submit/commands.c t/submit/fixture.c t/submit/fixture.h
t_submit_commands_t_LDADD = $(UNIT_LIBS)
t_submit_jdl_t_SOURCES = t/submit/jdl.c t/submit/fixture.c t/submit/fixture.h
t_submit_jdl_t_LDADD = $(UNIT_LIBS)
