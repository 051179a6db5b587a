wsdist_library(PUBLIC wsdist_eval wsdist_store)
