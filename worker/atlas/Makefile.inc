libbaker_a_SOURCES += \
	worker/atlas/atlas.c worker/atlas/atlas.h \
	worker/atlas/draft.c worker/atlas/draft.h \
	worker/atlas/given.c worker/atlas/given.h \
	worker/atlas/sets.c worker/atlas/sets.h
