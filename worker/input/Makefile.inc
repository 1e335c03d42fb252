AM_CPPFLAGS += $(ARCHIVE_CFLAGS) $(ASSIMP_CFLAGS)
BAKER_LIBS += $(ARCHIVE_LIBS) $(ASSIMP_LIBS) $(MESHOPT_LIBS)
libbaker_a_SOURCES += \
	worker/input/archive.c worker/input/archive.h \
	worker/input/catalog.c worker/input/catalog.h \
	worker/input/claims.c worker/input/claims.h \
	worker/input/collada.c worker/input/collada.h \
	worker/input/convert.c worker/input/convert.h worker/input/converter.h \
	worker/input/convert_document.c worker/input/convert_image.c worker/input/convert_light.c \
	worker/input/convert_material.c worker/input/convert_mesh.c worker/input/convert_source.c \
	worker/input/convert_tidy.c \
	worker/input/files.c worker/input/files.h \
	worker/input/flat.h \
	worker/input/lighting.h worker/input/lights_file.c worker/input/sky.c \
	worker/input/lines.c worker/input/lines.h \
	worker/input/mtl.c worker/input/mtl.h worker/input/surface.h \
	worker/input/path.c worker/input/path.h
