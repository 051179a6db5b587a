wsdist_library(TORCH PUBLIC wsdist_dist wsdist_nn wsdist_store)
