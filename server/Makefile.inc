bin_PROGRAMS += bakefarm-server
AM_CPPFLAGS += $(MHD_CFLAGS) $(SQLITE_CFLAGS) $(ARCHIVE_CFLAGS)
bakefarm_server_SOURCES = \
	server/blobs.c server/blobs.h \
	server/cache.c server/cache.h \
	server/crew.c server/crew.h \
	server/data.c server/data.h \
	server/draft.c server/draft.h \
	server/dispatch.c \
	server/farm.c server/farm.h \
	server/form.c server/form.h \
	server/http/access.c \
	server/http/admit.c \
	server/http/backup.c \
	server/http/daemon.c server/http/daemon.h \
	server/http/dashboard.c \
	server/http/downloads.c \
	server/http/events.c \
	server/http/feed.c server/http/feed.h \
	server/http/jobs.c \
	server/http/listener.c server/http/listener.h \
	server/http/monitor.c \
	server/http/openapi.c \
	server/http/pack.c server/http/pack.h \
	server/http/patience.c server/http/patience.h \
	server/http/range.c server/http/range.h \
	server/http/request.c server/http/request.h \
	server/http/result.c \
	server/http/routes.c server/http/routes.h \
	server/http/schemas.c server/http/schemas.h \
	server/http/service.c server/http/service.h \
	server/http/steer.c \
	server/http/submit.c \
	server/http/uploads.c \
	server/http/work.c \
	server/intake.c server/intake.h \
	server/labels.c server/labels.h \
	server/janitor.c server/janitor.h \
	server/limits.h \
	server/log.c server/log.h \
	server/main.c \
	server/options.c server/options.h \
	server/plan.c server/plan.h \
	server/restore.c server/restore.h \
	server/store/changes.c server/store/changes.h \
	server/store/damage.c server/store/damage.h \
	server/store/db.c server/store/db.h \
	server/store/jobs.c server/store/jobs.h \
	server/store/leases.c server/store/leases.h \
	server/store/load.c server/store/load.h \
	server/store/log.c server/store/log.h \
	server/store/matching.h \
	server/store/merit.c server/store/merit.h \
	server/store/owners.c server/store/owners.h \
	server/store/projects.c server/store/projects.h \
	server/store/queue.c server/store/queue.h \
	server/store/results.c server/store/results.h \
	server/store/reuse.c server/store/reuse.h \
	server/store/schema.c server/store/schema.h \
	server/store/search.c server/store/search.h \
	server/store/snapshot.c server/store/snapshot.h \
	server/store/stages.c server/store/stages.h \
	server/store/steering.c server/store/steering.h \
	server/store/tokens.c server/store/tokens.h \
	server/store/uploads.c server/store/uploads.h \
	server/store/views.c server/store/views.h \
	server/store/workers.c server/store/workers.h \
	server/vetting.c server/vetting.h
bakefarm_server_LDADD = libweb.a $(FARM_LIBS) $(MHD_LIBS) $(SQLITE_LIBS) $(ARCHIVE_LIBS)
