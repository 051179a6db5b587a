wsdist_library(PUBLIC wsdist_data PRIVATE Threads::Threads)
