wsdist_library(TORCH PUBLIC wsdist_data wsdist_nn)
