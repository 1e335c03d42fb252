noinst_LIBRARIES += libweb.a
libweb_a_SOURCES = web/assets.c web/assets.h

WEB_INPUTS = \
	web/bundle \
	web/package-lock.json \
	web/package.json \
	web/src/main.tsx \
	web/static/icon.svg \
	web/static/index.html \
	web/tsconfig.json

# Like a generated parser, the bundle lies in the source tree and is distributed: build folders
# share it, and a release tarball builds without Node.js.
WEB_BUNDLE = $(srcdir)/web/dist/site.inc
$(WEB_BUNDLE): $(WEB_INPUTS)
	$(AM_V_GEN)$(srcdir)/web/bundle
web/assets.$(OBJEXT): $(WEB_BUNDLE)

EXTRA_DIST += $(WEB_INPUTS) $(WEB_BUNDLE) web/.npmrc
MAINTAINERCLEANFILES = $(WEB_BUNDLE)
