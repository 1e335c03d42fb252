AM_CPPFLAGS += $(NETTLE_CFLAGS) $(DRACO_CFLAGS)
BAKER_LIBS += $(NETTLE_LIBS) $(DRACO_LIBS) $(MESHOPT_LIBS)
libbaker_a_SOURCES += \
	worker/scene/accessor.c worker/scene/accessor.h \
	worker/scene/affine.c worker/scene/affine.h \
	worker/scene/container.c worker/scene/container.h \
	worker/scene/document.c worker/scene/document.h \
	worker/scene/draco.cpp worker/scene/draco.h \
	worker/scene/embed.c worker/scene/embed.h \
	worker/scene/export.c worker/scene/export.h \
	worker/scene/field.c worker/scene/field.h \
	worker/scene/fixtures.c worker/scene/fixtures.h \
	worker/scene/flatten.c worker/scene/flatten.h \
	worker/scene/import.c worker/scene/import.h \
	worker/scene/instances.c worker/scene/instances.h \
	worker/scene/lamps.c worker/scene/lamps.h \
	worker/scene/limits.h \
	worker/scene/markers.c worker/scene/markers.h \
	worker/scene/meshopt.c worker/scene/meshopt.h \
	worker/scene/model.c worker/scene/model.h \
	worker/scene/pose.c worker/scene/pose.h \
	worker/scene/primitive.c worker/scene/primitive.h \
	worker/scene/regions.c worker/scene/regions.h \
	worker/scene/remesh.c worker/scene/remesh.h \
	worker/scene/rules.c worker/scene/rules.h \
	worker/scene/scene.c worker/scene/scene.h \
	worker/scene/seams.c worker/scene/seams.h \
	worker/scene/shrink.c worker/scene/shrink.h \
	worker/scene/surfaces.c worker/scene/surfaces.h \
	worker/scene/textures.c worker/scene/textures.h \
	worker/scene/tree.c worker/scene/tree.h \
	worker/scene/usage.c worker/scene/usage.h \
	worker/scene/uv_sets.c worker/scene/uv_sets.h \
	worker/scene/writer.c worker/scene/writer.h
