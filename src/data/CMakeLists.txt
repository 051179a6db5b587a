wsdist_library(
  PUBLIC wsdist_base nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::libzip PkgConfig::utf8proc pugixml::pugixml yaml-cpp::yaml-cpp ZLIB::ZLIB)
target_include_directories(wsdist_data SYSTEM PUBLIC ${BOOST_INCLUDE_DIR})
target_compile_options(wsdist_data PRIVATE -fopenmp-simd)

# Embeds the built-in example.
set(hikes ${PROJECT_SOURCE_DIR}/examples/hikes)
wsdist_embed(wsdist_data io/example_contents.h example ${hikes}/labeled.csv
             ${hikes}/unlabeled.txt ${hikes}/test.csv)
