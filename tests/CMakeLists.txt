set(DOCTEST_INCLUDE_DIR "" CACHE PATH "The folder that holds doctest/doctest.h")

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS engine/*.cpp)
add_library(test-cases OBJECT ${test_sources})
target_include_directories(test-cases SYSTEM PRIVATE ${DOCTEST_INCLUDE_DIR})
target_link_libraries(test-cases engine)
target_compile_options(test-cases PRIVATE -Wno-cpp) # doctest includes <ciso646>, which libstdc++ warns of.
target_precompile_headers(test-cases REUSE_FROM engine)

foreach(kernels ${kernel_sets})
  add_executable(tests-${kernels})
  target_link_libraries(tests-${kernels} test-cases engine kernels-${kernels})
  set_target_properties(tests-${kernels} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  if(EMSCRIPTEN)
    target_link_options(tests-${kernels} PRIVATE -O1 --profiling-funcs -sENVIRONMENT=node -sEXIT_RUNTIME)
    set_target_properties(tests-${kernels} PROPERTIES SUFFIX .cjs)
  endif()
endforeach()

if(FUZZING)
  add_executable(fuzzer fuzz/model.cpp fuzz/mutator.cpp)
  target_link_libraries(fuzzer engine kernels-simd)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  # What the mutator itself does is no coverage.
  set_source_files_properties(fuzz/mutator.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=inline-8bit-counters,pc-table)
  set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
