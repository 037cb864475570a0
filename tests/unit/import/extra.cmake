target_compile_definitions(unit_import_cuts PRIVATE WS_FIXTURES="${CMAKE_SOURCE_DIR}/tests/fixtures/io")
