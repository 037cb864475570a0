target_compile_definitions(unit_store_rows PRIVATE FIXTURES="${CMAKE_CURRENT_LIST_DIR}/fixtures")
