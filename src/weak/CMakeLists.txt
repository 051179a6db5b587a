wsdist_library(TORCH PUBLIC wsdist_infer wsdist_train LIGHT artifacts.cc evidence.cc findings.cc)
