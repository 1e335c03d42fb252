libbaker_a_SOURCES += \
	worker/scene/gl.h worker/scene/limits.h worker/scene/scene.c worker/scene/scene.h
