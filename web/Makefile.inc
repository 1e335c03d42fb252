noinst_LIBRARIES += libweb.a
libweb_a_SOURCES = web/assets.c web/assets.h

WEB_INPUTS = \
	web/bundle \
	web/package-lock.json \
	web/package.json \
	web/src/action.tsx \
	web/src/api.ts \
	web/src/format.ts \
	web/src/job_list.tsx \
	web/src/job_page.tsx \
	web/src/layout.css \
	web/src/live.ts \
	web/src/login.tsx \
	web/src/main.tsx \
	web/src/results.tsx \
	web/src/session.ts \
	web/src/status.tsx \
	web/src/submit.tsx \
	web/src/theme.css \
	web/src/uploads.ts \
	web/static/icon.svg \
	web/static/index.html \
	web/tsconfig.json

# Like a generated parser, the bundle lies in the source tree and is distributed: build folders
# share it, and a release tarball builds without Node.js.
WEB_BUNDLE = $(srcdir)/web/dist/site.inc
$(WEB_BUNDLE): $(WEB_INPUTS)
	$(AM_V_GEN)$(srcdir)/web/bundle
web/assets.$(OBJEXT): $(WEB_BUNDLE)

EXTRA_DIST += $(WEB_INPUTS) $(WEB_BUNDLE) web/.npmrc web/eslint.config.js
MAINTAINERCLEANFILES = $(WEB_BUNDLE)
