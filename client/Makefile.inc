bin_PROGRAMS += bakefarm
INSPECT_SOURCES = \
	client/inspect/exact.c client/inspect/exact.h \
	client/inspect/grid.c \
	client/inspect/kind.h \
	client/inspect/panels.c \
	client/inspect/probe.c \
	client/inspect/probe_json.c client/inspect/probe_json.h
bakefarm_SOURCES = \
	client/admin.c client/admin.h \
	client/arguments.h \
	client/bake.c client/bake.h \
	client/build.c client/build.h \
	client/check.c client/check.h \
	client/commands.c client/commands.h \
	client/diff.c client/diff.h \
	client/difference.c client/difference.h \
	client/download.c client/download.h \
	client/follow.c client/follow.h \
	client/inspect/inspect.c client/inspect/inspect.h \
	$(INSPECT_SOURCES) $(GAME_FILE_SOURCES) \
	client/jobs.c client/jobs.h \
	client/locate.c client/locate.h \
	client/main.c \
	client/progress.c client/progress.h \
	client/project.c client/project.h \
	client/run.c client/run.h \
	client/session.c client/session.h \
	client/stamp.c client/stamp.h \
	client/submission.c client/submission.h \
	client/transfer.c client/transfer.h
bakefarm_LDADD = $(FARM_LIBS) $(CURL_LIBS) $(DEFLATE_LIBS)

include client/blender/Makefile.inc
