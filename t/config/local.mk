bats_tests += t/config/command.bats t/config/conformance.bats t/config/lint.bats t/config/loading.bats \
	t/config/manual.bats t/config/migrate.bats
EXTRA_DIST += t/config/cases

unit_tests += t/config/language.t
t_config_language_t_SOURCES = t/config/language.c
t_config_language_t_LDADD = $(UNIT_LIBS)

check_PROGRAMS += t/config/manual
t_config_manual_SOURCES = t/config/manual.c

# Rewrites the knobs' entries in the source tree's manual from the table.
.PHONY: update-man
update-man: t/config/manual
	t/config/manual $(srcdir)/man/allot.conf.5 >allot.conf.5.new
	mv allot.conf.5.new $(srcdir)/man/allot.conf.5
