# Small programs whose right answer is known by construction. They are optimised, without frame pointers.
enable_language(CXX Fortran)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
add_compile_options(-fomit-frame-pointer)

# The program NAME from SOURCE, with any further flags for both compiling and linking.
function(ws_program name source)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE -pthread ${ARGN})
endfunction()

foreach(name ask_time calls close_all errno_values forks hog_rings jit no_unwind_data plugins recursion refuse
             states steps threads unbroken_waits)
  ws_program(${name} ${name}.c)
endforeach()
ws_program(big_frame big_frame.f90 -O2 -fstack-arrays -fno-inline)
ws_program(loader_storm loader_storm.cpp)
ws_program(own_signals own_signals.c)
ws_program(own_signals_gprof own_signals.c -pg -fno-omit-frame-pointer)
ws_program(parallel_loop parallel_loop.c -fopenmp)
ws_program(steps_static steps.c -static)
ws_program(thread_kinds thread_kinds.c)
ws_program(threads_asan threads.c -fsanitize=address)
ws_program(threads_static threads.c -static)

add_library(no_counters MODULE no_counters.c)
foreach(name alpha gamma)
  add_library(${name} MODULE plugin.c)
  target_compile_definitions(${name} PRIVATE WORK=work_in_${name})
endforeach()

ws_program(rank_task rank_task.c)
ws_program(mpi_sum mpi_sum.c)
pkg_check_modules(MPICH REQUIRED mpich)
target_include_directories(mpi_sum SYSTEM PRIVATE ${MPICH_INCLUDE_DIRS})
target_link_libraries(mpi_sum PRIVATE mpich)
