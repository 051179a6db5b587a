find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)  # The header alone.
wsdist_library(PUBLIC wsdist_base nlohmann_json::nlohmann_json
               PRIVATE HighFive::HighFive)
target_include_directories(wsdist_store SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${BOOST_INCLUDE_DIR})
