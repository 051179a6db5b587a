# The simulator, with the CUDA sources of src/ compiled against its test doubles. As objects on a
# link line, these take the place of the cuda_stub.cc members of the layers' archives.
file(GLOB simulator_sources CONFIGURE_DEPENDS *.cc)
file(GLOB cuda_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*/cuda/*.cc)
file(GLOB kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*/cuda/*.cu)
set(sources ${simulator_sources} ${cuda_sources} ${kernel_sources})
list(FILTER sources EXCLUDE REGEX "(_test|/cuda_stub)\\.cc$")
add_library(simulated_gpu OBJECT ${sources})
target_include_directories(simulated_gpu PUBLIC include ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(simulated_gpu PUBLIC wsdist_dist wsdist_nn
                      PRIVATE MPI::MPI_CXX nlohmann_json::nlohmann_json rt)

# Each load and store of a kernel calls kernel_executor.cc.
set(kernel_options -include cuda_runtime.h -Wno-unknown-pragmas -fno-tree-vectorize
    -fno-strict-aliasing -fsanitize=kernel-address --param=asan-instrumentation-with-call-threshold=0
    --param=asan-stack=0 --param=asan-globals=0)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX
                            COMPILE_OPTIONS "${kernel_options}")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulated_gpu)
add_custom_target(simulated_gpu_programs)

# Links the objects of `program` again, under the same name in the directory above.
function(wsdist_relink program)
  add_executable(simulated_${program} $<TARGET_OBJECTS:${program}>)
  get_target_property(libraries ${program} LINK_LIBRARIES)
  target_link_libraries(simulated_${program} PRIVATE ${ARGN} ${libraries})
  set_target_properties(simulated_${program} PROPERTIES OUTPUT_NAME ${program} LINKER_LANGUAGE CXX)
endfunction()

wsdist_relink(wsdist)
foreach(program wsdist-model wsdist-pipeline nn_test decode_test models_test train_test)
  wsdist_relink(${program} simulated_gpu)
endforeach()
add_dependencies(simulated_gpu_programs simulated_wsdist simulated_wsdist-model
                 simulated_wsdist-pipeline)

add_executable(planted_faults_test planted_faults_test.cc)
target_link_libraries(planted_faults_test PRIVATE simulated_gpu GTest::gmock_main)
