# Settings that every target of the project shares.
add_library(wsdist_options INTERFACE)
target_include_directories(wsdist_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(wsdist_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Werror>)
target_link_options(wsdist_options INTERFACE LINKER:--as-needed)
# A PyTorch wheel exports parts of std::filesystem, and its remove_all crashes. So libstdc++ is
# linked first.
target_link_options(wsdist_options INTERFACE LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state)

# Compiles the CUDA-specific files alone, which needs no GPU and no other object file.
add_custom_target(wsdist_cuda_objects)

# Builds the sources under the current directory as the library wsdist_<layer>. Those in cuda/ are
# compiled only in a CUDA build, and cuda/cuda_stub.cc only in the others. TORCH links LibTorch.
function(wsdist_library)
  cmake_parse_arguments(arg "TORCH" "" "PUBLIC;PRIVATE" ${ARGN})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME layer)
  set(library wsdist_${layer})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cc cuda/*.cu)
  list(FILTER cuda_sources EXCLUDE REGEX "/cuda_stub\\.cc$")
  list(REMOVE_ITEM sources ${cuda_sources} "")
  if(WSDIST_CUDA)
    list(FILTER sources EXCLUDE REGEX "/cuda_stub\\.cc$")
  endif()
  add_library(${library} STATIC ${sources})
  target_link_libraries(${library} PUBLIC wsdist_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(arg_TORCH)
    target_link_libraries(${library} PUBLIC torch)
  endif()
  if(WSDIST_CUDA AND cuda_sources)
    add_library(${library}_cuda OBJECT ${cuda_sources})
    foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
      set_property(TARGET ${library}_cuda PROPERTY ${property}
                   $<TARGET_PROPERTY:${library},${property}>)
    endforeach()
    target_include_directories(${library}_cuda SYSTEM PRIVATE ${TORCH_INCLUDE_DIRS}
                               ${CUDAToolkit_INCLUDE_DIRS} ${NCCL_INCLUDE_DIR})
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${library}_cuda>)
    add_dependencies(wsdist_cuda_objects ${library}_cuda)
  endif()
endfunction()

# Generates `header` for `target` from <header>.in, replacing @<prefix>_<stem>@ with the contents of
# the file with that stem.
function(wsdist_embed target header prefix)
  foreach(file ${ARGN})
    cmake_path(GET file STEM stem)
    file(READ ${file} ${prefix}_${stem})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  cmake_path(GET header FILENAME header_name)
  configure_file(${header}.in ${PROJECT_BINARY_DIR}/generated/${header_name} @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()
