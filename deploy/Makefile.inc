EXTRA_DIST += \
	.clang-format \
	.clang-tidy \
	.dockerignore \
	.flake8 \
	.yamllint \
	debian/changelog \
	debian/control \
	debian/copyright \
	debian/docs \
	debian/examples \
	debian/lintian-overrides \
	debian/rules \
	debian/source \
	deploy

# `make lint` runs every linter and type checker over all code; `make lint-NAME` runs one.
# Debian has no actionlint, so it runs only where it is on PATH. The slowest comes last.
LINTERS = clang-format eslint tsc flake8 mypy shellcheck yamllint \
	$(notdir $(shell command -v actionlint)) clang-tidy
.PHONY: lint list-linters $(LINTERS:%=lint-%)
lint: $(LINTERS:%=lint-%)
list-linters:
	@echo $(LINTERS)

CODE_FOLDERS = $(wildcard $(addprefix $(srcdir)/,.ci client common deploy examples server tests web worker))
CODE = $(patsubst $(srcdir)/%,%,$(shell find $(CODE_FOLDERS) \
	\( -name node_modules -o -name dist -o -name .deps \) -prune -o -type f -print))
llvm_tool = $(firstword $(shell command -v $(1)-14) $(1))

lint-clang-format:
	cd $(srcdir) && $(call llvm_tool,clang-format) --dry-run --Werror $(filter %.c %.cc %.cpp %.h,$(CODE))

# One target a file, so that make -j shares them out. Huge pages spare the analyzer some time, and
# so does a bound on its steps in one function, which would otherwise take most of the tests' time.
lint-clang-tidy:
	$(MAKE) $(addprefix tidy/,$(filter %.c %.cc %.cpp,$(CODE)))
LIBRARY_FLAGS = $(filter -I% -D%,$(foreach name,$(filter %_CFLAGS %_CPPFLAGS,$(.VARIABLES)),$($(name))))
tidy/%: $(BUILT_SOURCES) $(WEB_BUNDLE)
	GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864 \
	$(call llvm_tool,clang-tidy) --quiet $(srcdir)/$* -- $(DEFS) -I. $(LIBRARY_FLAGS) \
		-Xclang -analyzer-config -Xclang max-nodes=50000 \
		$(filter -std=%,$(if $(filter %.c,$*),$(AM_CFLAGS),$(AM_CXXFLAGS)))

lint-eslint: $(WEB_BUNDLE)
	cd $(srcdir)/web && npm run --silent lint
lint-tsc: $(WEB_BUNDLE)
	cd $(srcdir)/web && npm run --silent typecheck

lint-flake8:
	cd $(srcdir) && flake8 $(filter %.py,$(CODE))
# Tests need no annotations. Blender's and OpenImageIO's modules come without any.
lint-mypy:
	cd $(srcdir) && mypy --strict --ignore-missing-imports \
		$(filter-out tests/%,$(filter %.py,$(CODE))) $(BENCH_FILES) tests/look/render.py

lint-shellcheck:
	cd $(srcdir) && grep -lIE '^#(!.*[/ ](ba)?sh$$| shellcheck shell=)' $(CODE) | xargs shellcheck -x

lint-yamllint:
	cd $(srcdir) && yamllint --strict $(filter %.yaml %.yml,$(CODE))
lint-actionlint:
	cd $(srcdir) && actionlint examples/ci/github.yml
