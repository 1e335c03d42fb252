bin_PROGRAMS += bakefarm-worker
AM_CPPFLAGS += $(UV_CFLAGS)
bakefarm_worker_SOURCES = \
	worker/agent/agent.c worker/agent/agent.h \
	worker/agent/child.c worker/agent/child.h \
	worker/agent/depot.c worker/agent/depot.h \
	worker/agent/hasher.c worker/agent/hasher.h \
	worker/agent/lease.c worker/agent/lease.h \
	worker/agent/main.c \
	worker/agent/parcel.c worker/agent/parcel.h \
	worker/agent/pulse.c worker/agent/pulse.h \
	worker/agent/shop.c worker/agent/shop.h \
	worker/agent/transfers.c worker/agent/transfers.h
bakefarm_worker_LDADD = $(FARM_LIBS) $(CURL_LIBS) $(UV_LIBS)
