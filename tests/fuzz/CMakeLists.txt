# An ordinary build of the tests only compiles the target, so that it is linted and doesn't rot.
add_library(fuzz_import OBJECT import.c)
target_link_libraries(fuzz_import PUBLIC ws_import ws_analyze)
if(WS_FUZZ)
  add_executable(fuzz-import)
  target_link_libraries(fuzz-import PRIVATE fuzz_import -fsanitize=fuzzer)
endif()
