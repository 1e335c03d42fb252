bin_PROGRAMS += bakefarm
bakefarm_SOURCES = \
	client/admin.c client/admin.h \
	client/arguments.h \
	client/bake.c client/bake.h \
	client/check.c client/check.h \
	client/download.c client/download.h \
	client/follow.c client/follow.h \
	client/jobs.c client/jobs.h \
	client/locate.c client/locate.h \
	client/main.c \
	client/progress.c client/progress.h \
	client/session.c client/session.h \
	client/submission.c client/submission.h \
	client/transfer.c client/transfer.h
bakefarm_LDADD = $(FARM_LIBS) $(CURL_LIBS)
