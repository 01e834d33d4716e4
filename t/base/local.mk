unit_tests += t/base/containers.t
t_base_containers_t_SOURCES = t/base/containers.c
t_base_containers_t_LDADD = $(UNIT_LIBS)

unit_tests += t/base/shortcuts.t
t_base_shortcuts_t_SOURCES = t/base/shortcuts.c
t_base_shortcuts_t_LDADD = $(UNIT_LIBS)
