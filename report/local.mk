liballot_a_SOURCES += \
	report/axis.c report/axis.h \
	report/chart.c report/chart.h \
	report/escape.c report/escape.h \
	report/page.c report/page.h \
	report/sheet.c report/sheet.h \
	report/svg_text.c report/svg_text.h \
	report/table.c report/table.h \
	report/units.c report/units.h \
	report/value_format.c report/value_format.h
