# With Emscripten this builds the package's binaries and the C++ tests. With a native Clang it builds the tests and
# the fuzzers, under sanitizers. The npm scripts drive it: see tools/cmake.js.
cmake_minimum_required(VERSION 4.4)
project(pulsify CXX)

option(FUZZING "Instrument a native build for libFuzzer")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM node_modules/protozero/include)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare -fno-math-errno
                    -fno-threadsafe-statics)
if(EMSCRIPTEN)
  add_compile_options(-msimd128 -fwasm-exceptions -fno-rtti -DNDEBUG -Wno-version-check)
  # This std::function is smaller, and quicker to call. No compiled library takes one, so the two layouts never meet.
  add_compile_options(-D_LIBCPP_ABI_OPTIMIZED_FUNCTION -fno-c++-static-destructors)
  add_link_options(-fwasm-exceptions -fno-rtti -Wno-version-check -Wl,--stack-first -sSTACK_SIZE=1MB
                   -sINITIAL_HEAP=1MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=2GB -sABORTING_MALLOC=0)
  # LLVM inlines as if a call moved registers, but in wasm it is two or three bytes.
  set(cheap_calls -inline-call-penalty=5)
  set(for_size -Oz -flto -mllvm=${cheap_calls})
  add_link_options(-Wl,-mllvm,${cheap_calls})
  # The kernels are vectorised by hand, and V8 unrolls small loops itself: more of either would only add size.
  set(for_speed -O2 -fno-unroll-loops -fno-vectorize -fno-slp-vectorize)
else()
  add_compile_options(-gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
                      -Wno-psabi)
  add_link_options(-fsanitize=address,undefined -fuse-ld=lld)
  # Instrumented code takes long to optimise, which pays only where it runs long.
  set(for_size -O0)
  set(for_speed -O1)
  if(FUZZING)
    add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table
                        -fno-sanitize=alignment,function,null,object-size,pointer-overflow,vptr)
    set(for_size -O1)
  endif()
endif()

include(tools/compile-cache.cmake)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS engine/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS engine/kernels/*.cpp)
list(REMOVE_ITEM engine_sources ${kernel_sources})

# Time is spent in the kernels. All the rest runs once, when a model is prepared, and is built to be small.
# Optimising it as one takes 2% off the binary, and adds some seconds to each link.
add_library(engine OBJECT ${engine_sources})
target_compile_options(engine PUBLIC ${for_size})
precompile_standard_library(engine)
# But for these, which every push goes through.
set_source_files_properties(
  engine/plan/plan.cpp engine/runtime/session.cpp engine/runtime/stages.cpp engine/runtime/state.cpp
  PROPERTIES COMPILE_OPTIONS "${for_speed}" SKIP_PRECOMPILE_HEADERS ON)

add_library(kernels-simd OBJECT ${kernel_sources})
target_compile_options(kernels-simd PRIVATE ${for_speed})
set(kernel_sets simd)

if(EMSCRIPTEN)
  add_library(kernels-relaxed OBJECT ${kernel_sources})
  target_compile_options(kernels-relaxed PRIVATE ${for_speed} -mrelaxed-simd)
  list(APPEND kernel_sets relaxed)
  add_subdirectory(wasm)
endif()
add_subdirectory(tests)
