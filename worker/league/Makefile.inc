libbaker_a_SOURCES += \
	worker/league/assets.c worker/league/assets.h \
	worker/league/bc7.c \
	worker/league/bin.c worker/league/bin.h \
	worker/league/blocks.c worker/league/blocks.h \
	worker/league/block_list.h \
	worker/league/daylight.c worker/league/daylight.h \
	worker/league/import.c worker/league/import.h \
	worker/league/import_material.c \
	worker/league/importer.h \
	worker/league/map.c worker/league/map.h \
	worker/league/mapgeo.c worker/league/mapgeo.h \
	worker/league/material.c worker/league/material.h \
	worker/league/mips.c worker/league/mips.h \
	worker/league/paths.c worker/league/paths.h \
	worker/league/relight.c worker/league/relight.h \
	worker/league/relight_bin.c \
	worker/league/restream.c worker/league/restream.h \
	worker/league/shapes.c worker/league/shapes.h \
	worker/league/texture.c worker/league/texture.h \
	worker/league/visibility.c worker/league/visibility.h
