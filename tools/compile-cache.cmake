# What makes rebuilding quick: a precompiled standard library, and ccache where it is installed.

find_program(CCACHE ccache NO_CMAKE_FIND_ROOT_PATH)
if(CCACHE)
  # Paths are made relative, and the precompiled header is known by its .sum file, so that checkouts share results.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_COMPILERTYPE=clang CCACHE_DEPEND=1 CCACHE_NOHASHDIR=1
      CCACHE_PCH_EXTSUM=1 CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
  # CMake would also name the header's source, by a path that ccache leaves absolute.
  set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
endif()

function(precompile_standard_library target)
  set(headers algorithm array bit cmath cstdint cstring deque functional limits map memory numeric optional ranges set
              span string string_view tuple unordered_map unordered_set utility variant vector)
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${target} PRIVATE ${headers})
  target_compile_options(${target} PUBLIC "SHELL:-Xclang -fno-pch-timestamp")

  set(header ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/cmake_pch.hxx)
  file(CONFIGURE OUTPUT ${header}.pch.sum CONTENT "${CMAKE_CXX_COMPILER_VERSION} ${headers}")
  # A precompiled header holds absolute paths, so each checkout needs its own.
  string(MD5 checkout ${CMAKE_CURRENT_BINARY_DIR})
  set_source_files_properties(${header}.cxx PROPERTIES COMPILE_FLAGS -frandom-seed=${checkout})
endfunction()
