wsdist_library(PUBLIC wsdist_data PRIVATE PkgConfig::pcre2)
