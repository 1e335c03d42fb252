libbaker_a_SOURCES += \
	worker/light/around.c worker/light/around.h \
	worker/light/arrival.h \
	worker/light/cache.c worker/light/cache.h \
	worker/light/cache_fill.c worker/light/cache_fill.h \
	worker/light/direct.c worker/light/direct.h \
	worker/light/emitters.c worker/light/emitters.h \
	worker/light/fan.c worker/light/fan.h \
	worker/light/filter.c worker/light/filter.h \
	worker/light/gather.c worker/light/gather.h \
	worker/light/hot_spots.c worker/light/hot_spots.h \
	worker/light/lamp.c worker/light/lamp.h \
	worker/light/lamp_set.c worker/light/lamp_set.h \
	worker/light/oidn.c worker/light/oidn.h \
	worker/light/pattern.c worker/light/pattern.h \
	worker/light/receivers.h \
	worker/light/response.h \
	worker/light/site.h \
	worker/light/sky.c worker/light/sky.h \
	worker/light/surface.c worker/light/surface.h \
	worker/light/tree.c worker/light/tree.h \
	worker/light/uploaded.c worker/light/uploaded.h \
	worker/light/world.c worker/light/world.h
