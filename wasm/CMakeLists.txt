file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
add_library(bindings OBJECT ${binding_sources})
target_compile_options(bindings PRIVATE -Os -DEMSCRIPTEN_HAS_UNBOUND_TYPE_NAMES=0)
set_source_files_properties(model.cpp values.cpp PROPERTIES COMPILE_OPTIONS "${for_size}")

# The loader does no I/O and evaluates no code, so one file serves pages under a strict CSP, worklets and Node.
set(instantiate ${CMAKE_CURRENT_SOURCE_DIR}/instantiate.js)
set(loader_options -lembind -sEMBIND_AOT -sDYNAMIC_EXECUTION=0 -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=web
                   -sFILESYSTEM=0 -sASSERTIONS=0 -sWASM_ASYNC_COMPILATION=0 -sINCOMING_MODULE_JS_API=locateFile
                   -sEXPORTED_RUNTIME_METHODS=HEAPU8,stackSave,stackRestore --no-entry --pre-js=${instantiate})

function(add_binary name kernels)
  add_executable(pulsify-${name})
  target_link_libraries(pulsify-${name} bindings engine kernels-${kernels})
  target_link_options(pulsify-${name} PRIVATE ${loader_options} ${ARGN})
  set_target_properties(pulsify-${name} PROPERTIES OUTPUT_NAME pulsify LINK_DEPENDS ${instantiate}
                                                   RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${name})
endfunction()

# Linking at -Oz would bring a C library that compares a byte at a time, so only Binaryen gets that flag. It knows
# nothing of `noinline`, and V8 allocates registers worse for kernels that it has merged.
set(release -O2 -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=200,--low-memory-unused,-Oz)
add_binary(simd simd ${release})
add_binary(relaxed relaxed ${release})
add_binary(dev simd -O1 --profiling-funcs)
