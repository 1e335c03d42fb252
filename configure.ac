AC_INIT([bakefarm], [0.1.0])
AC_CONFIG_SRCDIR([common/error.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

dnl NEED_MODULE(PREFIX, PKG-CONFIG MODULE, DEBIAN PACKAGE)
AC_DEFUN([NEED_MODULE],
  [PKG_CHECK_MODULES([$1], [$2], [], [AC_MSG_ERROR([$2 is missing: install $3])])])

dnl NEED_LIBRARY(PREFIX, LIBRARY, FUNCTION, DEBIAN PACKAGE), for those with no pkg-config file
AC_DEFUN([NEED_LIBRARY],
  [AC_CHECK_LIB([$2], [$3], [AC_SUBST([$1_LIBS], [-l$2])],
     [AC_MSG_ERROR([lib$2 is missing: install $4])])])

# The farm
NEED_MODULE([JANSSON], [jansson], [libjansson-dev])
NEED_LIBRARY([UNISTRING], [unistring], [u8_check], [libunistring-dev])
NEED_MODULE([MHD], [libmicrohttpd], [libmicrohttpd-dev])
NEED_MODULE([SQLITE], [sqlite3 >= 3.37], [libsqlite3-dev])
NEED_MODULE([UV], [libuv], [libuv1-dev])
NEED_MODULE([CURL], [libcurl], [libcurl4-openssl-dev])
NEED_MODULE([NETTLE], [nettle], [nettle-dev])
NEED_MODULE([SECCOMP], [libseccomp >= 2.5], [libseccomp-dev])
NEED_MODULE([ARCHIVE], [libarchive], [libarchive-dev])

# Scenes and images
NEED_MODULE([XXHASH], [libxxhash], [libxxhash-dev])
NEED_MODULE([STB], [stb], [libstb-dev])
NEED_MODULE([WEBP], [libwebp], [libwebp-dev])
NEED_MODULE([OPENEXR], [OpenEXR >= 3], [libopenexr-dev])
NEED_MODULE([ASSIMP], [assimp], [libassimp-dev])
NEED_MODULE([DRACO], [draco], [libdraco-dev])
NEED_LIBRARY([MESHOPT], [meshoptimizer], [meshopt_decodeVertexBuffer], [libmeshoptimizer-dev])
NEED_MODULE([ZSTD], [libzstd], [libzstd-dev])
NEED_MODULE([ZLIB], [zlib], [zlib1g-dev])
NEED_MODULE([DEFLATE], [libdeflate], [libdeflate-dev])
NEED_LIBRARY([TINYEXR], [tinyexr], [SaveEXRImageToMemory], [libtinyexr-dev])

# Rays
AC_CHECK_LIB([embree4], [rtcNewDevice],
  [AC_SUBST([EMBREE_LIBS], [-lembree4])
   AC_DEFINE([HAVE_EMBREE4], [1], [Embree is version 4 rather than 3.])],
  [NEED_LIBRARY([EMBREE], [embree3], [rtcNewDevice], [libembree-dev])])

# Open Image Denoise is optional, and loaded at run time. Its prefix may hold other copies of our
# libraries, so it is searched last for headers and not at all by the linker.
AC_ARG_WITH([oidn],
  [AS_HELP_STRING([--with-oidn=PREFIX], [use Open Image Denoise 2 (default: if it is found)])],
  [], [with_oidn=check])
oidn_library=libOpenImageDenoise.so.2
AS_CASE([$with_oidn], [yes|no|check], [],
  [/*], [CPPFLAGS="$CPPFLAGS -idirafter $with_oidn/include"
         oidn_library=$with_oidn/lib/$oidn_library
         AS_IF([test -f "$oidn_library"], [], [AC_MSG_ERROR([$oidn_library is missing])])],
  [AC_MSG_ERROR([--with-oidn takes an absolute path])])
AS_IF([test "$with_oidn" != no],
  [AC_CHECK_DECL([oidnSetDeviceInt],
     [AC_SEARCH_LIBS([dlopen], [dl])
      AC_DEFINE_UNQUOTED([OIDN_LIBRARY], ["$oidn_library"], [Open Image Denoise, for dlopen.])],
     [AS_IF([test "$with_oidn" != check], [AC_MSG_ERROR([Open Image Denoise 2 is missing])])],
     [[#include <OpenImageDenoise/oidn.h>]])])

# Tests
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([make check needs Check: install check])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])],
  [AS_IF([test "$enableval" = yes], [AC_SUBST([WERROR], [-Werror])])])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])],
  [AS_IF([test "$enableval" = yes],
     [AC_SUBST([SANITIZE], ["-fsanitize=address,undefined -fno-sanitize-recover=all"])])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
