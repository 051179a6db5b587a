# The tests link these objects, and users link libwsdist.so.
add_library(wsdist_api OBJECT wsdist.cc)
target_link_libraries(wsdist_api PUBLIC wsdist_options PRIVATE wsdist_infer)
set_target_properties(wsdist_api PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(wsdist_shared SHARED)
target_link_libraries(wsdist_shared PRIVATE wsdist_api)
target_include_directories(wsdist_shared INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_features(wsdist_shared INTERFACE cxx_std_23)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(wsdist_shared PRIVATE LINKER:--version-script=${exports},--no-undefined)
# The library resolves its own dependencies at load time, so a user's linker does not have to.
target_link_options(wsdist_shared INTERFACE LINKER:--allow-shlib-undefined)
set_target_properties(
  wsdist_shared PROPERTIES OUTPUT_NAME wsdist EXPORT_NAME wsdist LINK_DEPENDS ${exports}
  PUBLIC_HEADER ${CMAKE_CURRENT_SOURCE_DIR}/wsdist.h
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The layers that are linked into the shared library must be position-independent.
foreach(layer base kernels data store hub nn decode eval models infer)
  foreach(target wsdist_${layer} wsdist_${layer}_cuda)
    if(TARGET ${target})
      set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    endif()
  endforeach()
  target_compile_options(wsdist_${layer} PRIVATE
                         $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
endforeach()
