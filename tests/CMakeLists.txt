find_package(GTest REQUIRED)

# Makes tests/<folder>/*_test.cc the program <folder>_test, linked to the given libraries.
function(wsdist_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_test ${sources})
  target_include_directories(${folder}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${folder}_test PRIVATE wsdist_${folder} ${ARGN} GTest::gmock_main)
  add_test(NAME ${folder} COMMAND ${folder}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

wsdist_test(base)
wsdist_test(data)
wsdist_test(store)
wsdist_test(hub)
wsdist_test(eval)
