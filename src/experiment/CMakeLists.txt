wsdist_library(TORCH PUBLIC wsdist_weak)
