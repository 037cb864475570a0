# The tests compile their fixtures themselves, since many rebuild, strip or overwrite them.
target_compile_definitions(helpers_symbols PUBLIC FIXTURES="${CMAKE_CURRENT_LIST_DIR}/fixtures")
