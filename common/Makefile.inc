noinst_LIBRARIES += libcommon.a
libcommon_a_SOURCES = \
	common/error.c common/error.h \
	common/game_hash.c common/game_hash.h \
	common/memory.c common/memory.h \
	common/setting_value.c common/setting_value.h \
	common/settings.c common/settings.h \
	common/settings_table.c common/settings_table.h \
	common/stage_settings.c common/stage_settings.h \
	common/text.c common/text.h \
	common/version.h
nodist_libcommon_a_SOURCES = common/version.c
AM_CPPFLAGS += $(XXHASH_CFLAGS)
COMMON_LIBS = libcommon.a $(JANSSON_LIBS) $(UNISTRING_LIBS) $(XXHASH_LIBS) -lm

# What the server, the agent and the client share. Nothing in it changes a bake.
noinst_LIBRARIES += libfarm.a
AM_CPPFLAGS += $(CURL_CFLAGS) $(NETTLE_CFLAGS)
libfarm_a_SOURCES = \
	common/buffer.c common/buffer.h \
	common/call.c common/call.h \
	common/clock.h \
	common/completion.c common/completion.h \
	common/digest.c common/digest.h \
	common/field.h \
	common/file.c common/file.h \
	common/folder.c common/folder.h \
	common/machine.c common/machine.h \
	common/manual.c common/manual.h \
	common/options.c common/options.h \
	common/process.c common/process.h \
	common/protocol.h \
	common/spool.c common/spool.h
FARM_LIBS = libfarm.a $(COMMON_LIBS) $(NETTLE_LIBS)

# Sorted, so that the hash does not depend on the order of the lists or on the build's folder.
BAKER_CODE = $(libcommon_a_SOURCES) $(libbaker_a_SOURCES) $(bakefarm_baker_SOURCES) Makefile.am
CLEANFILES += common/version.c
common/version.c: $(BAKER_CODE) common/$(am__dirstamp)
	$(AM_V_GEN)cd $(top_srcdir) && \
	hash=$$(sha256sum $(sort $(BAKER_CODE)) | sha256sum | cut -c1-16) && \
	printf '#include "common/version.h"\nconst char baker_version[] = "%s+%s";\n' \
		$(PACKAGE_VERSION) $$hash >'$(abs_top_builddir)/$@'

# Each program prints its own manual page and completion, from its table of options.
COMPLETED = bakefarm bakefarm-server bakefarm-worker
bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
nodist_man1_MANS = $(COMPLETED:%=generated/%.1) generated/bakefarm-baker.1
nodist_bashcompletion_DATA = $(COMPLETED:%=generated/bash/%)
nodist_zshcompletion_DATA = $(COMPLETED:%=generated/zsh/_%)
nodist_fishcompletion_DATA = $(COMPLETED:%=generated/%.fish)
CLEANFILES += $(nodist_man1_MANS) $(nodist_bashcompletion_DATA) $(nodist_zshcompletion_DATA) \
	$(nodist_fishcompletion_DATA)
generate = $(AM_V_GEN)$(MKDIR_P) $(@D) && ./$< --generate $(1) >$@.new && mv $@.new $@
generated/%.1: %$(EXEEXT)
	$(call generate,man)
generated/bash/%: %$(EXEEXT)
	$(call generate,bash)
generated/zsh/_%: %$(EXEEXT)
	$(call generate,zsh)
generated/%.fish: %$(EXEEXT)
	$(call generate,fish)
