libbaker_a_SOURCES += \
	worker/atlas/advice.c \
	worker/atlas/atlas.c worker/atlas/atlas.h \
	worker/atlas/backdrop.c \
	worker/atlas/border.c worker/atlas/border.h \
	worker/atlas/clearance.c worker/atlas/clearance.h \
	worker/atlas/draft.c worker/atlas/draft.h \
	worker/atlas/exact.c worker/atlas/exact.h \
	worker/atlas/fit.c \
	worker/atlas/flatten.c \
	worker/atlas/footprint.c worker/atlas/footprint.h \
	worker/atlas/given.c worker/atlas/given.h \
	worker/atlas/grow.c \
	worker/atlas/island.c \
	worker/atlas/join.c \
	worker/atlas/kept.c \
	worker/atlas/links.c worker/atlas/links.h \
	worker/atlas/net.c \
	worker/atlas/pack.c worker/atlas/pack.h \
	worker/atlas/place.c \
	worker/atlas/plan.c worker/atlas/plan.h \
	worker/atlas/sets.c worker/atlas/sets.h \
	worker/atlas/singles.c worker/atlas/singles.h \
	worker/atlas/surface.c worker/atlas/surface.h \
	worker/atlas/tiles.c \
	worker/atlas/unwrap.h
