wsdist_library(PUBLIC wsdist_base
               PRIVATE wsdist_data CURL::libcurl nlohmann_json::nlohmann_json OpenSSL::Crypto)
