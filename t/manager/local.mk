unit_tests += t/manager/manager.t t/manager/faults.t
t_manager_manager_t_SOURCES = t/manager/manager.c
t_manager_manager_t_LDADD = $(UNIT_LIBS)
t_manager_faults_t_SOURCES = t/manager/faults.c
t_manager_faults_t_LDADD = $(UNIT_LIBS)
