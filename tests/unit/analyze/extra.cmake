target_compile_definitions(unit_analyze_nodes PRIVATE FIXTURES="${CMAKE_CURRENT_LIST_DIR}/fixtures")
