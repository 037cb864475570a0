cmake_minimum_required(VERSION 3.18)
project(whyslow VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(WS_SANITIZE "Build the tool and its tests with ASan and UBSan" OFF)
option(WS_WERROR "Treat warnings as errors" OFF)
option(WS_TESTS "Build the tests and benchmarks" OFF)

add_compile_definitions(_GNU_SOURCE WS_VERSION="${PROJECT_VERSION}")
add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-O2> -g -Wall -Wextra $<$<BOOL:${WS_WERROR}>:-Werror>)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(SMARTCOLS REQUIRED IMPORTED_TARGET smartcols)
pkg_check_modules(UNPACK REQUIRED IMPORTED_TARGET libarchive liblzma zlib libxxhash)
find_library(BZ2 bz2 REQUIRED)
find_library(IBERTY iberty REQUIRED)
find_library(CSV csv REQUIRED)

# What everything but the probe is built with. The probe runs inside other programs, so it is never sanitized.
add_library(ws_base INTERFACE)
target_include_directories(ws_base INTERFACE src)
target_link_libraries(ws_base INTERFACE PkgConfig::GLIB m)
if(WS_SANITIZE)
  target_compile_options(ws_base INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all -O1)
  target_link_options(ws_base INTERFACE -fsanitize=address,undefined)
endif()

# One static library for the folder src/NAME, which may use only the libraries listed after it.
function(ws_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.c)
  add_library(ws_${name} STATIC ${sources})
  target_link_libraries(ws_${name} PUBLIC ws_base ${ARGN})
endfunction()

ws_folder(model PkgConfig::JANSSON PkgConfig::SMARTCOLS ${CSV})
ws_folder(store ws_model PkgConfig::SQLITE PkgConfig::ZSTD)
ws_folder(symbols PkgConfig::DW ${IBERTY})
ws_folder(record ws_model ws_store ws_symbols)
ws_folder(launch ws_record)
ws_folder(import ws_store PkgConfig::UNPACK ${BZ2})
ws_folder(analyze ws_model)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(whyslow ${cli_sources})
target_link_libraries(whyslow PRIVATE ws_launch ws_import ws_analyze ws_store)
install(TARGETS whyslow DESTINATION bin)

# libdl, libpthread and librt are empty in a new glibc, but hold some of the probe's symbols in an old one.
file(GLOB probe_sources CONFIGURE_DEPENDS src/probe/core/*.c src/probe/io/*.c)
add_library(whyslow-probe SHARED ${probe_sources})
target_include_directories(whyslow-probe PRIVATE src)
target_compile_options(whyslow-probe PRIVATE -fvisibility=hidden -U_FORTIFY_SOURCE -fno-delete-null-pointer-checks -flto)
target_link_options(whyslow-probe PRIVATE -flto -Wl,-z,now -Wl,-z,defs
                    -Wl,--version-script=${CMAKE_SOURCE_DIR}/src/probe/versions.map)
target_link_libraries(whyslow-probe PRIVATE -Wl,--no-as-needed -l:libdl.so.2 -l:libpthread.so.0 -l:librt.so.1)
install(TARGETS whyslow-probe DESTINATION lib/whyslow)

install(DIRECTORY docs/ DESTINATION share/doc/whyslow)
install(FILES README.md LICENSE DESTINATION share/doc/whyslow)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The whyslow authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Finds why a parallel job was slow")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)

if(WS_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
