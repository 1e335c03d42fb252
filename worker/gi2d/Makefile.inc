AM_CPPFLAGS += $(ZLIB_CFLAGS)
BAKER_LIBS += $(ZLIB_LIBS)
libbaker_a_SOURCES += \
	worker/gi2d/band.c worker/gi2d/band.h \
	worker/gi2d/bvh.c worker/gi2d/bvh.h \
	worker/gi2d/chunks.c \
	worker/gi2d/gi2d.h \
	worker/gi2d/input/draft.c worker/gi2d/input/draft.h \
	worker/gi2d/input/entry.c worker/gi2d/input/entry.h \
	worker/gi2d/input/masks.c \
	worker/gi2d/input/outline.c \
	worker/gi2d/input/read.c worker/gi2d/input/read.h \
	worker/gi2d/input/shapes.c \
	worker/gi2d/input/sources.c \
	worker/gi2d/input/tiled.c worker/gi2d/input/tiled.h \
	worker/gi2d/input/tiled_meaning.c \
	worker/gi2d/input/tiled_objects.c \
	worker/gi2d/input/tiled_parts.h \
	worker/gi2d/input/tiled_tiles.c \
	worker/gi2d/levels.c worker/gi2d/levels.h \
	worker/gi2d/light/canvas.c worker/gi2d/light/canvas.h \
	worker/gi2d/light/direct.c worker/gi2d/light/direct.h \
	worker/gi2d/light/distance.c worker/gi2d/light/distance.h \
	worker/gi2d/light/elements.c worker/gi2d/light/elements.h \
	worker/gi2d/light/exchange.c worker/gi2d/light/exchange.h \
	worker/gi2d/light/gaps.c worker/gi2d/light/gaps.h \
	worker/gi2d/light/gather.c worker/gi2d/light/gather.h \
	worker/gi2d/light/near.c worker/gi2d/light/near.h \
	worker/gi2d/light/probes.c worker/gi2d/light/probes.h \
	worker/gi2d/light/shaft.c worker/gi2d/light/shaft.h \
	worker/gi2d/light/shine.c worker/gi2d/light/shine.h \
	worker/gi2d/light/spread.c worker/gi2d/light/spread.h \
	worker/gi2d/light/walls.c worker/gi2d/light/walls.h \
	worker/gi2d/plane.c worker/gi2d/plane.h \
	worker/gi2d/planner.c \
	worker/gi2d/rays.c worker/gi2d/rays.h \
	worker/gi2d/rect.h \
	worker/gi2d/tiling.c worker/gi2d/tiling.h
