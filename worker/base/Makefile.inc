libbaker_a_SOURCES += \
	worker/base/bundle.c worker/base/bundle.h \
	worker/base/bytes.h \
	worker/base/half.h \
	worker/base/harmonics.h \
	worker/base/pool.c worker/base/pool.h \
	worker/base/random.h \
	worker/base/report.c worker/base/report.h \
	worker/base/vec.h
