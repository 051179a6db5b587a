wsdist_library(PUBLIC wsdist_data PRIVATE wsdist_store PkgConfig::utf8proc Threads::Threads)
target_include_directories(wsdist_pos SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_options(wsdist_pos PRIVATE -fopenmp-simd -fno-math-errno)
