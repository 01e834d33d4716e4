liballot_a_SOURCES += \
	report/escape.c report/escape.h \
	report/sheet.c report/sheet.h \
	report/table.c report/table.h \
	report/units.c report/units.h \
	report/value_format.c report/value_format.h
