noinst_LIBRARIES += libweb.a
libweb_a_SOURCES = web/assets.c web/assets.h

WEB_TOOLS = web/build.mjs web/bundle web/package-lock.json web/package.json web/tsconfig.json
WEB_INPUTS = $(shell find $(srcdir)/web/src $(srcdir)/web/static -type f)

# Like a generated parser, the bundle lies in the source tree and is distributed: build folders
# share it, and a release tarball builds without Node.js.
WEB_BUNDLE = $(srcdir)/web/dist/site.inc
$(WEB_BUNDLE): $(WEB_TOOLS) $(WEB_INPUTS) $(ADDON_FILES) LICENSE
	$(AM_V_GEN)$(srcdir)/web/bundle
web/assets.$(OBJEXT): $(WEB_BUNDLE)

EXTRA_DIST += $(WEB_TOOLS) $(WEB_BUNDLE) web/src web/static web/.npmrc web/eslint.config.js
MAINTAINERCLEANFILES = $(WEB_BUNDLE)
