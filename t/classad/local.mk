bats_tests += t/classad/eval.bats
EXTRA_DIST += t/classad/cases

unit_tests += t/classad/ads.t
t_classad_ads_t_SOURCES = t/classad/ads.c
t_classad_ads_t_LDADD = $(UNIT_LIBS)
