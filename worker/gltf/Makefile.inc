AM_CPPFLAGS += $(NETTLE_CFLAGS) $(DRACO_CFLAGS)
BAKER_LIBS += $(NETTLE_LIBS) $(DRACO_LIBS) $(MESHOPT_LIBS)
libbaker_a_SOURCES += \
	worker/gltf/accessor.c worker/gltf/accessor.h \
	worker/gltf/affine.c worker/gltf/affine.h \
	worker/gltf/container.c worker/gltf/container.h \
	worker/gltf/document.c worker/gltf/document.h \
	worker/gltf/draco.cpp worker/gltf/draco.h \
	worker/gltf/embed.c worker/gltf/embed.h \
	worker/gltf/export.c worker/gltf/export.h \
	worker/gltf/field.c worker/gltf/field.h \
	worker/gltf/fixtures.c worker/gltf/fixtures.h \
	worker/gltf/flatten.c worker/gltf/flatten.h \
	worker/gltf/import.c worker/gltf/import.h \
	worker/gltf/instances.c worker/gltf/instances.h \
	worker/gltf/lamps.c worker/gltf/lamps.h \
	worker/gltf/markers.c worker/gltf/markers.h \
	worker/gltf/meshopt.c worker/gltf/meshopt.h \
	worker/gltf/model.c worker/gltf/model.h \
	worker/gltf/pose.c worker/gltf/pose.h \
	worker/gltf/primitive.c worker/gltf/primitive.h \
	worker/gltf/regions.c worker/gltf/regions.h \
	worker/gltf/remesh.c worker/gltf/remesh.h \
	worker/gltf/rules.c worker/gltf/rules.h \
	worker/gltf/seams.c worker/gltf/seams.h \
	worker/gltf/shrink.c worker/gltf/shrink.h \
	worker/gltf/surfaces.c worker/gltf/surfaces.h \
	worker/gltf/textures.c worker/gltf/textures.h \
	worker/gltf/tree.c worker/gltf/tree.h \
	worker/gltf/usage.c worker/gltf/usage.h \
	worker/gltf/uv_sets.c worker/gltf/uv_sets.h \
	worker/gltf/writer.c worker/gltf/writer.h
