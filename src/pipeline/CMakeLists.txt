wsdist_library(TORCH PUBLIC wsdist_run wsdist_train)
