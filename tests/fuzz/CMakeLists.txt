# An ordinary build of the tests only compiles the targets, so that they are linted and don't rot.
foreach(name import bundle)
  add_library(fuzz_${name} OBJECT ${name}.c show.c)
  target_link_libraries(fuzz_${name} PUBLIC ws_import ws_analyze)
  if(WS_FUZZ)
    add_executable(fuzz-${name})
    target_link_libraries(fuzz-${name} PRIVATE fuzz_${name} -fsanitize=fuzzer)
  endif()
endforeach()
